#include "launch/process/signals.h"

#include <pthread.h>
#include <unistd.h>

#include <csignal>
#include <ctime>

#include "launch/process/child.h"

namespace roam {
namespace {

constexpr time_t kGraceSeconds = 8;

sigset_t StopSet() {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGINT);
  sigaddset(&set, SIGTERM);
  return set;
}

}  // namespace

StopSignals::StopSignals() {
  sigset_t set = StopSet();
  // A closed pipe or a limit on file sizes is an error to report, not a reason to die.
  sigaddset(&set, SIGPIPE);
  sigaddset(&set, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &set, nullptr);
  watcher_ = std::jthread([this](const std::stop_token& done) { Watch(done); });
}

void StopSignals::Watch(const std::stop_token& done) {
  // NOLINTNEXTLINE(bugprone-bad-signal-to-kill-thread): it is blocked, and only ends the wait.
  const std::stop_callback wake(done, [self = pthread_self()] { pthread_kill(self, SIGTERM); });
  const sigset_t set = StopSet();
  int received = 0;
  sigwait(&set, &received);
  if (done.stop_requested()) return;
  signal_ = received;
  source_.request_stop();

  const timespec grace{.tv_sec = kGraceSeconds, .tv_nsec = 0};
  sigtimedwait(&set, nullptr, &grace);
  if (done.stop_requested()) return;
  Child::KillAll();
  _exit(ExitCode());
}

}  // namespace roam
