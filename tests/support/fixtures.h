#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "actor/embedded_source.h"
#include "core/base/run/run_config.h"
#include "core/rpc/connection.h"
#include "core/rpc/metrics.h"
#include "envserver/local_envs.h"
#include "envserver/service.h"

namespace roam {

std::filesystem::path SourcePath(const std::string& relative);
std::string Contents(const std::filesystem::path& path);
void WriteFile(const std::filesystem::path& path, const std::string& content);

// Polls for up to a minute. False if the condition never held.
bool Eventually(const std::function<bool()>& condition);

// A new folder that is removed afterwards.
class TempFolder {
 public:
  TempFolder();
  ~TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

// `slope`, cut down to a few milliseconds an epoch. Its shards cut across its groups.
inline constexpr const char* kSmallSlope = R"(extends: slope
name: small
epochs: 4
algorithm: {k: 5, alpha: 0.5, max_steps: 3, learning_rate: 1.0e-3}
rollout: {trajectories: 20, horizon: 40, group_size: 5, shard_size: 3}
policy: {hidden: [16, 16], prefit: {steps: 2, states: 300}}
logging: {heatmap_episodes: 4}
)";

inline constexpr const char* kSmallMiniGrid = R"(extends: minigrid
algorithm: {k: 5, alpha: 0.5, max_steps: 3, learning_rate: 1.0e-3}
rollout: {trajectories: 8, horizon: 30, group_size: 2, shard_size: 3}
policy: {convolution: {filters: [3, 4, 5]}, hidden: [6]}
)";

absl::StatusOr<RunConfig> ParseConfig(const std::string& yaml,
                                      const std::vector<std::string>& overrides = {});

// The built-in environments, with the models of examples/mjcf, and the corridor.
std::vector<EnvType> TestEnvTypes();

// A config with its environment, ready to roll out in this process.
struct World {
  explicit World(const std::string& yaml, const std::vector<std::string>& overrides = {},
                 int threads = 2);

  PolicyWeights FreshPolicy() const;
  RolloutPlan Plan() const;
  Trajectories Collect(const RolloutPlan& plan, const PolicyWeights& policy);

  RunConfig config;
  ThreadPool pool;
  LocalEnvs envs{TestEnvTypes(), &pool};
  EmbeddedSource source;
  EnvSpec spec;
};

// An env server on a free loopback port of this process.
class TestEnvServer {
 public:
  explicit TestEnvServer(std::vector<EnvType> types = TestEnvTypes());

  const Address& address() const { return server_->address(); }
  double Resets() { return metrics_.Counter("roam_envserver_resets_total", "").Value(); }
  double Shortcuts() { return metrics_.Gauge("roam_envserver_shortcuts", "").Value(); }
  std::unique_ptr<EnvProvider> Connect(double deadline_seconds = 60, bool shortcut = false,
                                       const std::stop_token& stop = {}) const;

 private:
  Metrics metrics_{"envserver"};
  ThreadPool pool_{3};
  LocalEnvs envs_;
  std::unique_ptr<EnvServer> server_;
};

}  // namespace roam
