#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/base/system/files.h"
#include "tests/support/fixtures.h"

namespace roam {

using Words = std::vector<std::string>;

// The built command, followed by `arguments`.
Words Roam(Words arguments);

// A real process, killed if it is still running when this object goes.
class Process {
 public:
  struct Options {
    std::filesystem::path folder = ".";
    int terminal_columns = 0;  // If positive, standard error is a terminal this wide.
  };

  Process(Words words, const Options& options);
  explicit Process(Words words);
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  void Signal(int signal) const;
  // The exit code, or 128 + the signal.
  int Wait();
  std::vector<pid_t> Children() const;

  std::string Output() const;
  std::string Errors();
  // Waits for `marker` on standard error, and returns the rest of that line.
  std::string AwaitLog(const std::string& marker);

 private:
  TempFolder logs_;
  Descriptor terminal_;
  std::string terminal_text_;
  pid_t id_ = 0;
  std::optional<int> exit_code_;
};

struct Outcome {
  int code;
  std::string output;
  std::string errors;
};

Outcome RunToEnd(Words words, const std::filesystem::path& folder = ".");

}  // namespace roam
