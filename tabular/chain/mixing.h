#pragma once

#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "core/base/mdp/finite_mdp.h"

namespace roam::tabular {

// Both figures need dense matrices, and time that grows with the cube of the states.
inline constexpr int kMaxMixingStates = 3000;

struct Mixing {
  // One less the second largest modulus among the eigenvalues (thesis 7.2).
  double spectral_gap = 0;
  // The fewest steps after which, from any start, no state's probability is further than the
  // threshold from its stationary one (thesis 7.1). Nothing if the chain is periodic, has several
  // closed classes, or needs more than 2^32 steps.
  std::optional<int64_t> time;
};

absl::StatusOr<Mixing> MeasureMixing(const FiniteMdp& chain, double threshold);

}  // namespace roam::tabular
