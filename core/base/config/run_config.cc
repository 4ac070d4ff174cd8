#include "core/base/config/run_config.h"

#include <filesystem>
#include <limits>

#include <nlohmann/json.hpp>

#include "absl/strings/match.h"
#include "core/base/config/document.h"
#include "core/base/config/settings.h"
#include "core/base/config/unread_keys.h"
#include "core/base/policy/convolution_settings.h"
#include "core/base/policy/memory_settings.h"
#include "core/base/rollout/plan.h"
#include "core/base/status.h"
#include "core/base/text.h"

namespace roam {
namespace {

constexpr int kMaxLocalActors = 1024;
constexpr double kMaxSeconds = 1e7;

constexpr OptimiserDefaults kUsualForPpo = {.kind = OptimiserKind::kPpo,
                                            .discount = 0.98,
                                            .gae_lambda = 0.9,
                                            .learning_rate = 1e-3,
                                            .kl_threshold = 1e-2,
                                            .passes = 3};

OptimiserDefaults UsualOptimiser(const AlgorithmConfig& config) {
  OptimiserDefaults usual = kUsualForPpo;
  if (config.mepol()) {
    usual.learning_rate = 1e-5;
    usual.kl_threshold = 15;
  } else if (config.method == Method::kMaxEnt) {  // Thesis table B.2.
    usual.kind = OptimiserKind::kTrpo;
    usual.discount = 0.99;
    usual.kl_threshold = 0.1;
  }
  return usual;
}

bool TakesAlpha(Method method) {
  return method == Method::kAlphaMepol || method == Method::kAlphaPpo;
}

AlgorithmConfig ReadAlgorithm(Settings settings) {
  AlgorithmConfig config;
  const std::vector<std::string> names = {"alpha-mepol", "mepol", "alpha-ppo",
                                          "maxent",      "re3",   "apt"};
  config.method = settings.Option<Method>("name", names);
  config.alpha = settings.Number("alpha", TakesAlpha(config.method) ? 0.2 : 1, Positive(1));
  if (!TakesAlpha(config.method) && config.alpha != 1) {
    settings.Reject(
        "alpha",
        absl::StrCat("expected 1 with algorithm.name ", names[static_cast<size_t>(config.method)],
                     ", got ", config.alpha, "; alpha-mepol and alpha-ppo take any alpha"));
  }
  std::vector<std::string> estimators = EstimatorNames();
  estimators.insert(estimators.begin(), "auto");
  if (const int chosen = settings.Option<int>("estimator", estimators); chosen > 0) {
    config.estimator = static_cast<Estimator>(chosen - 1);
  }
  config.count_start = settings.Flag("count_start", false);
  config.k = settings.Integer("k", 30, AtLeast(1));
  config.max_steps = settings.Integer("max_steps", 30, AtLeast(1));
  config.min_radius = settings.Number("min_radius", kDefaultMinRadius, Positive());
  config.features = settings.Texts("features", {});
  config.feature_scales = settings.Numbers("feature_scales", {}, Positive());
  config.feature_low = settings.Numbers("feature_low", {});
  config.feature_high = settings.Numbers("feature_high", {});
  config.neighbours =
      settings.Option<NeighbourBackend>("neighbours", {"auto", "kd-tree", "faiss", "tiled"});
  config.optimiser = ReadOptimiser(settings, UsualOptimiser(config));
  config.reward_scale = settings.Number("reward_scale", 0.1, Positive());
  config.replay_size = settings.Integer("replay_size", 2048, Between(2, 1e6));
  config.replay_k =
      settings.Integer("replay_k", config.method == Method::kApt ? 12 : 3, AtLeast(1));
  config.member_epochs = settings.Integer("member_epochs", 50, Between(1, 1e9));
  config.density_batches = settings.Integer("density_batches", 5, Between(1, 1000));
  config.bandwidth = settings.Number("bandwidth", 0.1, Between(1e-9, 1e9));
  config.components = settings.Integer("components", 0, AtLeast(0));
  return config;
}

RolloutConfig ReadRollout(Settings settings, bool one_group) {
  RolloutConfig config;
  config.trajectories = settings.Integer("trajectories", 200, Between(1, kMaxTrajectories));
  config.horizon = settings.Integer("horizon", 400, Between(1, kMaxHorizon));
  config.group_size =
      settings.Integer("group_size", one_group ? config.trajectories : 5, AtLeast(1));
  config.shard_size = settings.Integer("shard_size", 25, Between(1, kMaxSlots));
  if (config.trajectories % config.group_size != 0) {
    settings.Reject("trajectories",
                    absl::StrCat("expected a multiple of rollout.group_size (", config.group_size,
                                 "), got ", config.trajectories));
  }
  return config;
}

// The defaults are the thesis's for (α)MEPOL, and otherwise what suits PPO.
PolicyConfig ReadPolicy(Settings settings, const AlgorithmConfig& algorithm) {
  const bool mepol = algorithm.mepol();
  PolicyConfig config;
  config.convolution = ReadConvolutionStages(settings.Section("convolution"));
  config.hidden = ReadHidden(settings, std::vector(2, mepol ? 300 : 64));
  config.activation = settings.Option<Activation>("activation", {"relu", "tanh"});
  config.memory = ReadMemoryPlan(
      settings, algorithm.method == Method::kAlphaPpo ? MemoryKind::kTraces : MemoryKind::kNone);
  config.normalise = settings.Flag("normalise", !mepol && algorithm.method != Method::kMaxEnt);
  config.log_std = settings.Number("log_std", -0.5, Between(-20, 20));
  config.output_scale = settings.Number("output_scale", mepol ? 1 : 0.01, Positive(100));
  Settings prefit = settings.Section("prefit");
  config.prefit = {.steps = prefit.Integer("steps", mepol ? 100 : 0, AtLeast(0)),
                   .states = prefit.Integer("states", 5000, Between(1, 1e6)),
                   .learning_rate = prefit.Number("learning_rate", 2.5e-4, Positive()),
                   .target = prefit.Numbers("target", {0})};
  return config;
}

std::string ReadName(Settings& settings, const std::string& source) {
  const std::string stem = Printable(std::filesystem::path(source).stem().string());
  std::string name = settings.Text("name", IsUtf8(stem) && !stem.empty() ? stem : "run");
  if (absl::StrContains(name, '/')) {
    settings.Reject("name", absl::StrCat("expected a name without '/', got ", Quoted(name)));
  }
  return name;
}

}  // namespace

PolicyArchitecture PolicyConfig::ArchitectureFor(const EnvSpec& spec) const {
  PolicyArchitecture architecture =
      PolicyArchitecture::For(spec.observation, spec.action, hidden, activation, convolution);
  architecture.memory = memory.For(spec.observation);
  architecture.normalised = normalise && !spec.observation.discrete();
  return architecture;
}

RunConfig ReadChoices(const Json& root) {
  SettingsReader reader(root, "");
  Settings settings = reader.Root();
  RunConfig config;
  config.algorithm = ReadAlgorithm(settings.Section("algorithm"));
  config.policy = ReadPolicy(settings.Section("policy"), config.algorithm);
  config.finetune = ReadFinetune(settings, /*usual_horizon=*/1);
  return config;
}

absl::StatusOr<RunConfig> ReadRunConfigWithUnreadKeys(const Document& document) {
  SettingsReader reader(document.root(), "");
  Settings settings = reader.Root();
  if (const int format = settings.Integer("format", kRunFormat, AtLeast(1)); format > kRunFormat) {
    settings.Reject("format", absl::StrCat("format ", format,
                                           " needs a newer roam; this one reads ", kRunFormat));
  }
  ROAM_RETURN_IF_ERROR(document.Locate(reader.status()));

  RunConfig config;
  config.name = ReadName(settings, document.source());
  config.seed = settings.LongInteger("seed", 0, AtLeast(0));
  config.epochs = settings.Integer("epochs", 100, AtLeast(0));
  config.actors = settings.Integer("actors", 0, Between(0, kMaxLocalActors));
  config.threads = settings.IntegerOrAuto("threads", Between(1, kMaxThreads));
  config.device = settings.Text("device", "auto");
  config.env_folder = settings.Text("env_folder", ".");
  config.env_settings = settings.Opaque("env");

  config.algorithm = ReadAlgorithm(settings.Section("algorithm"));
  Settings rollout = settings.Section("rollout");
  config.rollout = ReadRollout(rollout, !TakesAlpha(config.algorithm.method));
  const int64_t particles = int64_t{config.rollout.group_size} * config.rollout.horizon;
  if (particles > std::numeric_limits<int32_t>::max()) {
    rollout.Reject("horizon", absl::StrCat("a group of ", particles,
                                           " particles cannot fit in "
                                           "memory; expected fewer than 2^31"));
  }
  config.policy = ReadPolicy(settings.Section("policy"), config.algorithm);
  config.finetune = ReadFinetune(settings, config.rollout.horizon);
  if (config.finetuning()) config.epochs = config.finetune.iterations;

  Settings learner = settings.Section("learner");
  config.learner = {
      .engine = learner.Option<EngineKind>("engine", {"auto", "threads", "tensors"}),
      .activation_cache_mb = learner.Integer("activation_cache_mb", 256, AtLeast(0)),
      .step_deadline_seconds = learner.Number("step_deadline_seconds", 60, Positive(kMaxSeconds)),
      .lease_timeout_seconds = learner.Number("lease_timeout_seconds", 90, Positive(kMaxSeconds))};
  Settings logging = settings.Section("logging");
  config.logging = {
      .keep_checkpoints = logging.Integer("keep_checkpoints", 3, AtLeast(1)),
      .heatmap_every = logging.Integer("heatmap_every", 10, AtLeast(0)),
      .heatmap_episodes = logging.Integer("heatmap_episodes", 100, Between(1, 10000))};

  ROAM_RETURN_IF_ERROR(document.Locate(reader.Finish()));
  config.resolved = reader.resolved().dump();
  return config;
}

absl::StatusOr<RunConfig> ReadRunConfig(const Document& document) {
  ROAM_ASSIGN_OR_RETURN(RunConfig config, ReadRunConfigWithUnreadKeys(document));
  ROAM_RETURN_IF_ERROR(document.Locate(CheckUnreadKeys(document, config)));
  return config;
}

}  // namespace roam
