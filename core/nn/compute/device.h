#pragma once

#include <string>

#include "absl/status/statusor.h"

namespace roam {

// Where the learner computes.
struct Device {
  int cuda_index = -1;  // Negative for the CPU.

  bool cuda() const { return cuda_index >= 0; }
  // "cpu" or "cuda:N".
  std::string name() const;
};

// `setting` is auto, cpu, cuda or cuda:N; auto takes the first GPU if there is one.
// InvalidArgument, with the reason, if a GPU is asked for that cannot be had.
absl::StatusOr<Device> ChooseDevice(const std::string& setting);

}  // namespace roam
