#pragma once

#include <chrono>
#include <map>
#include <string>
#include <utility>

namespace roam {

// Seconds spent, by the name of the phase.
using PhaseSeconds = std::map<std::string, double>;

// Measures wall time on a clock that never jumps.
class Stopwatch {
 public:
  double Seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

  // Returns the seconds so far and starts again.
  double Lap() {
    const Clock::time_point now = Clock::now();
    return std::chrono::duration<double>(now - std::exchange(start_, now)).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace roam
