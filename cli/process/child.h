#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/system/files.h"

namespace roam {

// A process that cannot outlive this object, nor the thread that started it. It has its own process
// group, so a Ctrl-C reaches only the parent.
class Child {
 public:
  // `words` starts with the name that the process sees. Its standard output goes to ReadLine().
  static absl::StatusOr<std::unique_ptr<Child>> Start(const std::string& program,
                                                      std::vector<std::string> words);
  ~Child();
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  // Blocks. Nothing if the process ends first.
  std::optional<std::string> ReadLine();

  // Nothing while it runs. 128 + N stands for signal N.
  std::optional<int> ExitCode();

 private:
  Child(pid_t id, Descriptor output) : id_(id), output_(std::move(output)) {}

  pid_t id_;
  Descriptor output_;
  std::optional<int> exit_code_;
};

}  // namespace roam
