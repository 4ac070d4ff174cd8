#pragma once

#include <algorithm>

#include "core/base/system/stopwatch.h"

namespace roam {

// Measures how long a peer has kept this process waiting. Time in which the process itself stood
// still, as after Ctrl-Z or in a laptop's sleep, is no fault of the peer's. So a gap between two
// readings counts for at most kLongestGapSeconds, and the owner must read more often than that.
class WaitTimer {
 public:
  static constexpr double kLongestGapSeconds = 1;

  double Seconds() { return seconds_ += std::min(since_reading_.Lap(), kLongestGapSeconds); }
  void Restart() { *this = {}; }

 private:
  Stopwatch since_reading_;
  double seconds_ = 0;
};

}  // namespace roam
