#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "learner/epoch/setup.h"

namespace roam {

// The memory that a learner will need, to which each part of an agent adds its own.
class RamEstimate {
 public:
  explicit RamEstimate(int threads) : threads_(threads) {}

  // `key` is the setting to blame for `what`.
  void Add(std::string key, std::string what, double bytes);
  // A network that is trained on `steps` rows at a time.
  void AddModel(std::string key, std::string what, const PolicyArchitecture& architecture,
                double steps);
  // A pre-training epoch of `steps` steps, with its entropy, its policy and its heatmap.
  void AddPretraining(const Setup& setup, double steps, bool next_observations);

  // A KeyError(), blaming the setting that costs most, if all that exceeds `usable_bytes`.
  absl::Status Check(int64_t usable_bytes) const;

 private:
  struct Cost {
    std::string key;
    std::string what;
    double bytes;
  };

  int threads_;
  std::vector<Cost> costs_;
};

}  // namespace roam
