#include "core/base/config/run_config.h"

#include <filesystem>
#include <limits>

#include <nlohmann/json.hpp>

#include "absl/strings/match.h"
#include "core/base/config/document.h"
#include "core/base/config/settings.h"
#include "core/base/policy/convolution_settings.h"
#include "core/base/rollout/plan.h"
#include "core/base/status.h"
#include "core/base/text.h"

namespace roam {
namespace {

constexpr int kMaxLocalActors = 1024;
constexpr double kMaxSeconds = 1e7;

AlgorithmConfig ReadAlgorithm(Settings settings) {
  AlgorithmConfig config;
  config.name = settings.Choice("name", "alpha-mepol", {"alpha-mepol", "mepol"});
  const bool risk_neutral = config.name == "mepol";
  config.alpha = settings.Number("alpha", risk_neutral ? 1 : 0.2, Positive(1));
  if (risk_neutral && config.alpha != 1) {
    settings.Reject("alpha", absl::StrCat("expected 1 with algorithm.name mepol, got ",
                                          config.alpha, "; alpha-mepol takes any alpha"));
  }
  std::vector<std::string> estimators = EstimatorNames();
  estimators.insert(estimators.begin(), "auto");
  if (const int chosen = settings.Option<int>("estimator", estimators); chosen > 0) {
    config.estimator = static_cast<Estimator>(chosen - 1);
  }
  config.count_start = settings.Flag("count_start", false);
  config.k = settings.Integer("k", 30, AtLeast(1));
  config.learning_rate = settings.Number("learning_rate", 1e-5, Positive());
  config.kl_threshold = settings.Number("kl_threshold", 15, Positive());
  config.max_steps = settings.Integer("max_steps", 30, AtLeast(1));
  config.max_backtracks = settings.Integer("max_backtracks", 9, Between(0, 100));
  config.min_radius = settings.Number("min_radius", kDefaultMinRadius, Positive());
  config.features = settings.Texts("features", {});
  config.feature_scales = settings.Numbers("feature_scales", {}, Positive());
  config.neighbours =
      settings.Option<NeighbourBackend>("neighbours", {"auto", "kd-tree", "faiss", "tiled"});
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

PolicyConfig ReadPolicy(Settings settings) {
  PolicyConfig config;
  config.convolution = ReadConvolutionStages(settings.Section("convolution"));
  config.hidden = settings.Integers("hidden", {300, 300}, Between(1, kMaxLayerWidth));
  if (config.hidden.size() > kMaxLayers) {
    settings.Reject("hidden", absl::StrCat("expected at most ", kMaxLayers, " layers"));
  }
  config.activation = settings.Option<Activation>("activation", {"relu", "tanh"});
  settings.Choice("memory", "none", {"none"});
  config.log_std = settings.Number("log_std", -0.5, Between(-20, 20));
  Settings prefit = settings.Section("prefit");
  config.prefit = {.steps = prefit.Integer("steps", 100, AtLeast(0)),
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

absl::StatusOr<RunConfig> ReadRunConfig(const Document& document) {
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
  config.rollout = ReadRollout(rollout, config.algorithm.name == "mepol");
  const int64_t particles = int64_t{config.rollout.group_size} * config.rollout.horizon;
  if (particles > std::numeric_limits<int32_t>::max()) {
    rollout.Reject("horizon", absl::StrCat("a group of ", particles,
                                           " particles cannot fit in "
                                           "memory; expected fewer than 2^31"));
  }
  config.policy = ReadPolicy(settings.Section("policy"));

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

}  // namespace roam
