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
#include "core/base/system/stopwatch.h"

namespace roam {

// A process that cannot outlive this object, nor the thread that started it. It has its own process
// group, so a Ctrl-C reaches only the parent.
class Child {
 public:
  struct Command {
    std::string program;             // Looked up on PATH unless it has a slash.
    std::vector<std::string> words;  // The first is the name that the process sees.
    std::map<std::string, std::string> variables = {};  // Over this process's own.
    std::string folder = {};                            // To start in, if it exists.
    std::string error_file = {};  // Gets its standard error appended. Empty: this process's own.
  };

  // Its standard output goes to ReadLine().
  static absl::StatusOr<std::unique_ptr<Child>> Start(Command command);
  ~Child();
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  pid_t id() const { return id_; }

  // Blocks. Nothing if the process ends, or `stop` is requested, first.
  std::optional<std::string> ReadLine(const std::stop_token& stop = {});

  // Nothing while it runs. 128 + N stands for signal N.
  std::optional<int> ExitCode();
  // How long a signal has kept it stopped, as far as ExitCode() has seen.
  double StoppedSeconds() const { return stopped_ ? stopped_->Seconds() : 0; }

 private:
  Child(pid_t id, Descriptor output) : id_(id), output_(std::move(output)) {}

  pid_t id_;
  Descriptor output_;
  std::optional<int> exit_code_;
  std::optional<Stopwatch> stopped_;
};

// Runs this very build, even if its file has been replaced since.
Child::Command ThisProgram(std::vector<std::string> arguments);

}  // namespace roam
