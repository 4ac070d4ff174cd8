#pragma once

#include "absl/status/statusor.h"
#include "core/base/config/run_config.h"
#include "core/nn/device.h"
#include "learner/entropy/measure.h"

namespace roam {

// What a config comes to in one environment and on this machine.
struct Choices {
  EntropyMeasure measure;
  Device device;
};

// A KeyError() if the config does not fit the environment or this machine.
absl::StatusOr<Choices> CheckAndChoose(const RunConfig& config, const EnvSpec& spec, int threads);

}  // namespace roam
