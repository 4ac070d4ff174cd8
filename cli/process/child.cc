#include "cli/process/child.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>

#include "absl/strings/str_cat.h"

namespace roam {
namespace {

constexpr int kCannotExecute = 127;
constexpr int kPollMilliseconds = 100;

absl::Status CannotStart() {
  return absl::ResourceExhaustedError(
      absl::StrCat("cannot start a process: ", std::generic_category().message(errno)));
}

}  // namespace

absl::StatusOr<std::unique_ptr<Child>> Child::Start(Command command) {
  auto& [program, words] = command;
  std::vector<char*> argv(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) argv[i] = words[i].data();
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return CannotStart();
  Descriptor read_end(ends[0]);
  const Descriptor write_end(ends[1]);
  sigset_t none;
  sigemptyset(&none);

  const pid_t parent = getpid();
  // Not posix_spawn(), which cannot tie the child's life to the parent's.
  const pid_t id = fork();
  if (id < 0) return CannotStart();
  if (id == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setpgid(0, 0);
    pthread_sigmask(SIG_SETMASK, &none, nullptr);
    dup2(write_end.number(), STDOUT_FILENO);
    if (getppid() == parent) execv(program.c_str(), argv.data());
    _exit(kCannotExecute);
  }
  return std::unique_ptr<Child>(new Child(id, std::move(read_end)));
}

Child::~Child() {
  if (exit_code_) return;
  kill(id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

std::optional<std::string> Child::ReadLine(const std::stop_token& stop) {
  std::string line;
  pollfd readable{.fd = output_.number(), .events = POLLIN, .revents = 0};
  while (!stop.stop_requested()) {
    if (poll(&readable, 1, kPollMilliseconds) <= 0) continue;
    char c = 0;
    if (read(output_.number(), &c, 1) != 1) break;
    if (c == '\n') return line;
    line += c;
  }
  return std::nullopt;
}

std::optional<int> Child::ExitCode() {
  if (int status = 0; !exit_code_ && waitpid(id_, &status, WNOHANG) == id_) {
    exit_code_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return exit_code_;
}

Child::Command ThisProgram(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), "roam");
  return {.program = "/proc/self/exe", .words = std::move(arguments)};
}

}  // namespace roam
