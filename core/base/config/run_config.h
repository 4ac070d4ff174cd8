#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/config/finetune_config.h"
#include "core/base/env/spec.h"
#include "core/base/policy/architecture.h"

namespace roam {

class Document;

// The version of the run folder and of the config that it holds.
inline constexpr int kRunFormat = 1;

// The keys, their defaults and their limits are in run_config.cc and docs/configuration.md.

struct RolloutConfig {
  int trajectories = 0;
  int horizon = 0;
  int group_size = 0;
  int shard_size = 0;
};

struct PrefitConfig {
  int steps = 0;
  int states = 0;
  double learning_rate = 0;
  std::vector<double> target;  // One value per action axis, or one for all.
};

struct PolicyConfig {
  std::vector<ConvolutionStage> convolution;
  std::vector<int> hidden;
  Activation activation = Activation::kRelu;
  MemoryPlan memory;
  bool normalise = false;
  double log_std = 0;
  double output_scale = 1;
  PrefitConfig prefit;

  PolicyArchitecture ArchitectureFor(const EnvSpec& spec) const;
};

enum class NeighbourBackend : uint8_t { kAuto, kKdTree, kFaiss, kTiled };

// Which update engine runs: by default threads on the CPU, and tensors on CUDA.
enum class EngineKind : uint8_t { kAuto, kThreads, kTensors };

enum class Method : uint8_t { kAlphaMepol, kMepol, kAlphaPpo, kMaxEnt, kRe3, kApt };

struct AlgorithmConfig {
  Method method = Method::kAlphaMepol;
  double alpha = 1;
  std::optional<Estimator> estimator;  // Nothing for the environment's choice.
  bool count_start = false;
  int k = 0;
  int max_steps = 0;
  double min_radius = 0;
  std::vector<std::string> features;  // Names or indices; empty for the environment's choice.
  std::vector<double> feature_scales;
  std::vector<double> feature_low;
  std::vector<double> feature_high;
  NeighbourBackend neighbours = NeighbourBackend::kAuto;
  OptimiserConfig optimiser;  // Of which (α)MEPOL takes the rate, threshold and backtracks.
  double reward_scale = 0;
  int replay_size = 0;
  int replay_k = 0;
  int member_epochs = 0;
  int density_batches = 0;
  double bandwidth = 0;
  int components = 0;

  // Whether it follows the entropy's own gradient, rather than rewards.
  bool mepol() const { return method == Method::kAlphaMepol || method == Method::kMepol; }
};

struct LearnerConfig {
  EngineKind engine = EngineKind::kAuto;
  int activation_cache_mb = 0;
  double step_deadline_seconds = 0;
  double lease_timeout_seconds = 0;
};

struct LoggingConfig {
  int keep_checkpoints = 0;
  int heatmap_every = 0;
  int heatmap_episodes = 0;
};

struct RunConfig {
  std::string name;
  int64_t seed = 0;
  int epochs = 0;  // When fine-tuning, the iterations.
  int actors = 0;
  std::optional<int> threads;  // Nothing for all usable cores.
  std::string device;
  std::string env_settings;  // JSON that only an env server understands.
  std::string env_folder;    // Where this machine has the files that those settings name.
  RolloutConfig rollout;
  PolicyConfig policy;
  AlgorithmConfig algorithm;
  FinetuneConfig finetune;
  LearnerConfig learner;
  LoggingConfig logging;

  std::string resolved;  // All of the above as JSON, defaults filled in.

  bool finetuning() const { return !finetune.task.empty(); }
};

// Errors name the file, line and key. What depends on the environment is not checked here.
absl::StatusOr<RunConfig> ReadRunConfig(const Document& document);

inline constexpr double kDefaultMinRadius = 1e-8;
inline constexpr int kMaxThreads = 1024;

}  // namespace roam
