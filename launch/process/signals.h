#pragma once

#include <atomic>
#include <stop_token>
#include <thread>

namespace roam {

// Turns SIGINT and SIGTERM into a stop request. A second signal, or work that has not stopped after
// a few seconds, ends the process and its children at once; the run folder is safe against that.
//
// Create it before any other thread, because threads inherit the signals that it blocks.
class StopSignals {
 public:
  StopSignals();

  std::stop_token token() const { return source_.get_token(); }
  // The shell's convention: 130 after Ctrl-C, 143 after SIGTERM.
  int ExitCode() const { return 128 + signal_; }

 private:
  void Watch(const std::stop_token& done);

  std::stop_source source_;
  std::atomic<int> signal_ = 0;
  std::jthread watcher_;
};

}  // namespace roam
