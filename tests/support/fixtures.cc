#include "tests/support/fixtures.h"

#include <cstdlib>

#include "actor/remote_envs.h"
#include "core/base/config/document.h"
#include "core/base/system/files.h"
#include "core/base/system/stopwatch.h"
#include "core/base/system/wait.h"
#include "learner/agents/registry.h"
#include "tests/support/corridor.h"
#include "tests/support/matchers.h"

namespace roam {

std::filesystem::path SourcePath(const std::string& relative) {
  return std::filesystem::path(ROAM_SOURCE_DIR) / relative;
}

std::string Contents(const std::filesystem::path& path) { return Must(ReadFile(path, INT64_MAX)); }

void WriteFile(const std::filesystem::path& path, const std::string& content) {
  Must(WriteFileAtomically(path, content));
}

bool Eventually(const std::function<bool()>& condition) {
  for (const Stopwatch stopwatch; stopwatch.Seconds() < 60; Pause(0.005, {})) {
    if (condition()) return true;
  }
  return false;
}

TempFolder::TempFolder() {
  std::string pattern = std::filesystem::temp_directory_path() / "roam-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot create " + pattern);
  path_ = pattern;
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

absl::StatusOr<RunConfig> ParseConfig(const std::string& yaml,
                                      const std::vector<std::string>& overrides) {
  ROAM_ASSIGN_OR_RETURN(Document document, Document::Parse(yaml, "test.yaml"));
  for (const std::string& assignment : overrides) {
    ROAM_RETURN_IF_ERROR(document.Set(assignment, "--set"));
  }
  return ReadRunConfig(document);
}

std::vector<EnvType> TestEnvTypes() {
  std::vector<EnvType> types = BuiltInEnvTypes(ModelFolder{.path = SourcePath("examples/mjcf")});
  types.push_back({.name = "corridor", .summary = "", .read = ReadCorridor});
  return types;
}

World::World(const std::string& yaml, const std::vector<std::string>& overrides, int threads)
    : config(Must(ParseConfig(yaml, overrides))),
      pool(threads),
      source(envs, config.env_settings, pool),
      spec(Must(source.Describe({}))) {}

PolicyWeights World::FreshPolicy() const {
  return InitialWeights(config.policy.ArchitectureFor(spec), config.policy.log_std, config.seed);
}

RolloutPlan World::Plan() const {
  return {.seed = static_cast<uint64_t>(config.seed),
          .epoch = 1,
          .trajectories = config.rollout.trajectories,
          .horizon = config.rollout.horizon,
          .group_size = config.rollout.group_size,
          .shard_size = config.rollout.shard_size};
}

Trajectories World::Collect(const RolloutPlan& plan, const PolicyWeights& policy) {
  return Must(source.Collect(plan, policy, {}));
}

TestEnvServer::TestEnvServer(std::vector<EnvType> types)
    : envs_(std::move(types), &pool_), server_(Must(EnvServer::Start(envs_, metrics_, {}))) {}

std::unique_ptr<EnvProvider> TestEnvServer::Connect(double deadline_seconds, bool shortcut,
                                                    const std::stop_token& stop) const {
  return std::make_unique<RemoteEnvs>(
      RemoteEnvs::Options{.channel = Dial(address()),
                          .name = address().ToString(),
                          .deadline_seconds = deadline_seconds,
                          .loopback_port = shortcut ? address().port : 0,
                          .stop = stop});
}

}  // namespace roam
