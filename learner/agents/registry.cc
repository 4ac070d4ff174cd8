#include "learner/agents/registry.h"

#include <algorithm>
#include <utility>

#include <nlohmann/json.hpp>

#include "core/base/config/key_error.h"
#include "core/base/system/log.h"
#include "learner/agents/reward_agent.h"

// These declare a file's reader and name it, so that a method needs no header and only one line.
#define ROAM_AGENT(read)               \
  [](Settings settings, bool) {        \
    extern AgentRecipe read(Settings); \
    return read(settings);             \
  }
#define ROAM_REWARD(read)                                         \
  [](Settings settings, bool may_replay) {                        \
    extern RewardRecipe read(Settings);                           \
    return ReadRewardAgent(settings, read(settings), may_replay); \
  }

namespace roam {

struct AgentType {
  std::string name;
  AgentRecipe (*read)(Settings, bool may_replay);
};

static const std::vector<AgentType>& AgentTypes() {
  static const std::vector<AgentType> kTypes = {
      {"alpha-ppo", ROAM_REWARD(ReadKnnEntropy)},
      {"alpha-sac", ROAM_REWARD(ReadLifelongEntropy)},
      {"alpha-mepol", ROAM_AGENT(ReadAlphaMepol)},
      {"mepol", ROAM_AGENT(ReadMepol)},
      {"maxent", ROAM_AGENT(ReadMaxEnt)},
      {"re3", ROAM_REWARD(ReadRe3)},
      {"apt", ROAM_REWARD(ReadApt)},
      {"rnd", ROAM_REWARD(ReadRnd)},
      {"python", ROAM_REWARD(ReadPython)},
  };
  return kTypes;
}

namespace {

AgentRecipe ReadPretraining(Settings settings, bool may_replay) {
  const std::vector<std::string> names = AgentNames();
  // A trust region that is given to no optimiser can only be αMEPOL's.
  const bool has_region =
      !settings.Has("optimiser") &&
      (settings.Has("kl_threshold") || settings.Has("max_steps") || settings.Has("max_backtracks"));
  const std::string name = settings.Choice("name", has_region ? "alpha-mepol" : names[0], names);
  AgentRecipe recipe =
      std::ranges::find(AgentTypes(), name, &AgentType::name)->read(settings, may_replay);
  recipe.defaults.name = name;
  return recipe;
}

const ConfigReader& Reader() {
  static const ConfigReader kReader(
      {.read_algorithm =
           [](Settings settings, bool may_replay) {
             return ReadPretraining(settings, may_replay).defaults;
           },
       .read_finetune =
           [](Settings settings, bool choose_defaults, bool after_replay) {
             return ReadFinetuning(settings, choose_defaults, after_replay).defaults.off_policy;
           }},
      AgentNames(), OptimiserNames());
  return kReader;
}

absl::StatusOr<Compute> ChooseCompute(const RunConfig& config) {
  const EngineKind engine = config.learner.engine;
  if (engine == EngineKind::kThreads && config.device.starts_with("cuda")) {
    return KeyError("learner.engine", "expected auto or tensors with a CUDA device, got threads");
  }
  const absl::StatusOr<Device> device = ChooseDevice(config.device);
  if (!device.ok()) {
    return KeyError("device", absl::StrCat("cannot use ", Quoted(config.device), ": ",
                                           device.status().message()));
  }
  if (engine == EngineKind::kThreads) return Compute();
  return Compute{.device = *device, .kernels = !device->cuda() && engine == EngineKind::kAuto};
}

absl::StatusOr<Setup> CheckedSetup(const RunConfig& config, const EnvSpec& spec,
                                   const AgentSite& site) {
  ROAM_ASSIGN_OR_RETURN(const Compute compute, ChooseCompute(config));
  Setup setup{.config = config,
              .spec = spec,
              .compute = compute,
              .starting = site.starting,
              .folder = site.folder,
              .reward_server = site.reward_server};
  ROAM_ASSIGN_OR_RETURN(setup.constraints, FindConstraints(config.constraints, spec));
  if (!config.finetuning()) {
    ROAM_ASSIGN_OR_RETURN(EntropyMeasure measure,
                          EntropyMeasure::For(config, spec, compute.device));
    setup.measure = std::make_shared<EntropyMeasure>(std::move(measure));
    ROAM_RETURN_IF_ERROR(config.policy.CheckFit(spec));
  }
  RamEstimate ram(site.threads);
  ROAM_RETURN_IF_ERROR(RecipeOf(config).check(setup, ram));
  ROAM_RETURN_IF_ERROR(ram.Check(site.usable_bytes));
  return setup;
}

}  // namespace

std::vector<std::string> AgentNames() {
  std::vector<std::string> names;
  for (const AgentType& type : AgentTypes()) names.push_back(type.name);
  return names;
}

absl::StatusOr<RunConfig> ReadRunConfigWithUnreadKeys(const Document& document) {
  return Reader().Read(document);
}

absl::StatusOr<RunConfig> ReadRunConfig(const Document& document) {
  ROAM_ASSIGN_OR_RETURN(RunConfig config, Reader().Read(document));
  ROAM_RETURN_IF_ERROR(document.Locate(Reader().CheckUnreadKeys(document, config)));
  return config;
}

AgentRecipe RecipeOf(const RunConfig& config) {
  const Json resolved = Json::parse(config.resolved);
  SettingsReader reader(resolved, "");
  // The resolved keys name the optimiser, so nothing is left to its defaults.
  return config.finetuning()
             ? ReadFinetuning(reader.Root().Section("finetune"), config.choose_defaults,
                              /*after_replay=*/false)
             : ReadPretraining(reader.Root().Section("algorithm"), /*may_replay=*/false);
}

absl::Status CheckAgent(const RunConfig& config, const EnvSpec& spec, const AgentSite& site) {
  return CheckedSetup(config, spec, site).status();
}

absl::StatusOr<std::unique_ptr<Agent>> MakeAgent(const RunConfig& config, const EnvSpec& spec,
                                                 ThreadPool& pool, AgentSite site) {
  site.threads = pool.threads();
  ROAM_ASSIGN_OR_RETURN(Setup setup, CheckedSetup(config, spec, site));
  ComputeOnThisThreadOnly();
  setup.compute.pool = &pool;
  const std::string device = setup.compute.device.name();
  std::unique_ptr<Agent> agent = RecipeOf(config).make(std::move(setup));
  Log("learning on ", device, config.device == "auto" ? " (device: auto)" : "", " with ",
      Counted(pool.threads(), "thread"), "; ", agent->Summary());
  return agent;
}

}  // namespace roam
