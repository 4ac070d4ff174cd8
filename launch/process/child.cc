#include "launch/process/child.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <set>
#include <system_error>
#include <tuple>
#include <utility>

#include "absl/base/no_destructor.h"
#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "core/base/system/wait.h"

namespace roam {
namespace {

constexpr int kCannotExecute = 127;
constexpr int kPollMilliseconds = 100;
constexpr double kExitPollSeconds = 0.002;
constexpr double kSecondsToStop = 30;

// Those of the children that have not been reaped, whose ids no other process can have.
struct Groups {
  absl::Mutex mutex;
  std::set<pid_t> ids ABSL_GUARDED_BY(mutex);
};

Groups& LiveGroups() {
  static absl::NoDestructor<Groups> groups;
  return *groups;
}

absl::Status CannotStart() {
  return absl::ResourceExhaustedError(
      absl::StrCat("cannot start a process: ", std::generic_category().message(errno)));
}

std::vector<std::string> EnvironmentWith(const std::map<std::string, std::string>& variables) {
  std::vector<std::string> entries;
  for (char** inherited = environ; *inherited != nullptr; ++inherited) {
    const std::string entry = *inherited;
    if (!variables.contains(entry.substr(0, entry.find('=')))) entries.push_back(entry);
  }
  for (const auto& [name, value] : variables) {
    if (!value.empty()) entries.push_back(absl::StrCat(name, "=", value));
  }
  return entries;
}

// Ends in a null.
std::vector<char*> Pointers(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  for (size_t i = 0; i < texts.size(); ++i) pointers[i] = texts[i].data();
  return pointers;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Child>> Child::Start(Command command) {
  std::vector<std::string> environment = EnvironmentWith(command.variables);
  const std::vector<char*> argv = Pointers(command.words);
  const std::vector<char*> envp = Pointers(environment);
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return CannotStart();
  Descriptor read_end(ends[0]);
  const Descriptor write_end(ends[1]);
  Descriptor errors;
  if (!command.error_file.empty()) {
    errors = Descriptor(
        open(command.error_file.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
    if (!errors.is_open()) return CannotStart();
  }
  sigset_t none;
  sigemptyset(&none);

  const pid_t parent = getpid();
  // Not posix_spawn(), which cannot tie the child's life to the parent's.
  const pid_t id = fork();
  if (id < 0) return CannotStart();
  if (id == 0) {
    prctl(PR_SET_PDEATHSIG, command.cleans_up ? SIGTERM : SIGKILL);
    setpgid(0, 0);
    pthread_sigmask(SIG_SETMASK, &none, nullptr);
    dup2(write_end.number(), STDOUT_FILENO);
    if (errors.is_open()) dup2(errors.number(), STDERR_FILENO);
    std::ignore = chdir(command.folder.c_str());
    if (getppid() == parent) execvpe(command.program.c_str(), argv.data(), envp.data());
    _exit(kCannotExecute);
  }
  // Here too, so that the group exists whichever process runs first.
  setpgid(id, id);
  Groups& groups = LiveGroups();
  const absl::MutexLock lock(groups.mutex);
  groups.ids.insert(id);
  return std::unique_ptr<Child>(new Child(id, std::move(read_end)));
}

Child::~Child() {
  AskToStop();
  for (WaitTimer waited; !ExitCode(); Pause(kExitPollSeconds, {})) {
    if (waited.Seconds() > kSecondsToStop) Kill();
  }
}

void Child::AskToStop() {
  if (ExitCode() || std::exchange(asked_to_stop_, true)) return;
  kill(id_, SIGTERM);
  kill(-id_, SIGCONT);
}

void Child::Kill() {
  if (!ExitCode()) kill(-id_, SIGKILL);
}

void Child::KillAll() {
  Groups& groups = LiveGroups();
  const absl::MutexLock lock(groups.mutex);
  for (const pid_t id : groups.ids) kill(-id, SIGKILL);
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
  if (exit_code_) return exit_code_;
  siginfo_t event{};
  if (waitid(P_PID, id_, &event, WEXITED | WSTOPPED | WNOHANG | WNOWAIT) != 0) {
    event.si_code = CLD_EXITED;  // With SIGCHLD ignored, the kernel has reaped it.
    event.si_status = EXIT_FAILURE;
  } else if (event.si_pid == 0) {
    stopped_.reset();
    return std::nullopt;
  } else if (event.si_code == CLD_STOPPED) {
    if (!stopped_) stopped_.emplace();
    return std::nullopt;
  } else {
    kill(-id_, SIGKILL);
  }
  Groups& groups = LiveGroups();
  const absl::MutexLock lock(groups.mutex);
  groups.ids.erase(id_);
  waitpid(id_, nullptr, WNOHANG);
  exit_code_ = event.si_status + (event.si_code == CLD_EXITED ? 0 : 128);
  return exit_code_;
}

Child::Command ThisProgram(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), "roam");
  return {.program = "/proc/self/exe", .words = std::move(arguments)};
}

}  // namespace roam
