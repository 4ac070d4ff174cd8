#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stop_token>

namespace roam {

// Sleeps for `seconds`, or less if `stop` is requested. False in that case.
inline bool Pause(double seconds, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, std::chrono::duration<double>(seconds),
                                         [] { return false; });
  return !stop.stop_requested();
}

inline void AwaitStop(const std::stop_token& stop) {
  while (Pause(3600, stop)) {
  }
}

}  // namespace roam
