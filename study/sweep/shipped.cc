#include "study/sweep/shipped.h"

#include <vector>

namespace roam {

std::span<const Preset> ShippedSweeps() {
  static const std::vector<Preset> kSweeps = {
#include "sweeps.inc"
  };
  return kSweeps;
}

}  // namespace roam
