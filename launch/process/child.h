#pragma once

#include <sys/types.h>

#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/system/files.h"
#include "core/base/system/wait_timer.h"

namespace roam {

// A process that ends with this object, or with the thread that started it. It has its own process
// group, so a Ctrl-C reaches only the parent, and what it leaves in that group is killed.
class Child {
 public:
  struct Command {
    std::string program;             // Looked up on PATH unless it has a slash.
    std::vector<std::string> words;  // The first is the name that the process sees.
    std::map<std::string, std::string> variables = {};  // Over this process's own.
    std::string folder = {};                            // To start in, if it exists.
    std::string error_file = {};  // Gets its standard error appended. Empty: this process's own.
    // If this process dies first, the child gets SIGTERM in place of SIGKILL.
    bool cleans_up = false;
  };

  // Its standard output goes to ReadLine().
  static absl::StatusOr<std::unique_ptr<Child>> Start(Command command);
  // Asks it to stop, and kills it if it has not after half a minute.
  ~Child();
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  pid_t id() const { return id_; }

  // Blocks. Nothing if the process ends, or `stop` is requested, first.
  std::optional<std::string> ReadLine(const std::stop_token& stop = {});

  // Nothing while it runs. 128 + N stands for signal N.
  std::optional<int> ExitCode();
  // How long a signal has kept it stopped, as far as ExitCode() has seen.
  double StoppedSeconds() { return stopped_ ? stopped_->Seconds() : 0; }

  // Neither waits, so that several children can end side by side.
  void AskToStop();
  void Kill();
  // From any thread, for a process that is about to exit without destructors.
  static void KillAll();

 private:
  Child(pid_t id, Descriptor output) : id_(id), output_(std::move(output)) {}

  pid_t id_;
  Descriptor output_;
  std::optional<int> exit_code_;
  std::optional<WaitTimer> stopped_;
  bool asked_to_stop_ = false;
};

// Runs this very build, even if its file has been replaced since.
Child::Command ThisProgram(std::vector<std::string> arguments);

}  // namespace roam
