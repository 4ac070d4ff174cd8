#pragma once

#include "absl/status/statusor.h"
#include "core/base/config/run_config.h"
#include "core/nn/device.h"
#include "learner/entropy/measure.h"
#include "learner/optimise/pass.h"

namespace roam {

// What a config comes to in one environment and on this machine.
struct Choices {
  EntropyMeasure measure;
  ParticleSpace features;           // Before any encoder.
  std::optional<ImageShape> image;  // That they form, if they go through one.
  Device device;
};

// A KeyError() if the config does not fit the environment or this machine.
absl::StatusOr<Choices> CheckAndChoose(const RunConfig& config, const EnvSpec& spec, int threads);

// Two parts of that, which fine-tuning shares.
absl::Status CheckPolicy(const PolicyConfig& policy, const EnvSpec& spec);
absl::StatusOr<Device> DeviceFor(const RunConfig& config);

Compute ComputeFor(const RunConfig& config, Device device, ThreadPool& pool);

}  // namespace roam
