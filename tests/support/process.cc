#include "tests/support/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <stdexcept>

#include "absl/strings/str_cat.h"

namespace roam {
namespace {

// Returns the path of the end that a process writes to.
std::string OpenTerminal(int columns, Descriptor& reader) {
  reader = Descriptor(posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC));
  const winsize size{
      .ws_row = 24, .ws_col = static_cast<uint16_t>(columns), .ws_xpixel = 0, .ws_ypixel = 0};
  std::array<char, 64> name{};
  if (unlockpt(reader.number()) != 0 || ioctl(reader.number(), TIOCSWINSZ, &size) != 0 ||
      ptsname_r(reader.number(), name.data(), name.size()) != 0) {
    throw std::runtime_error("cannot open a terminal");
  }
  return name.data();
}

}  // namespace

Words Roam(Words arguments) {
  arguments.insert(arguments.begin(), ROAM_BINARY);
  return arguments;
}

Process::Process(Words words) : Process(std::move(words), Options()) {}

Process::Process(Words words, const Options& options) {
  // glibc 2.28 cannot spawn in another folder.
  words.insert(words.begin(), {"env", "--chdir=" + options.folder.string()});
  std::vector<char*> argv(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) argv[i] = words[i].data();
  const std::string output = logs_ / "output";
  const std::string errors = options.terminal_columns > 0
                                 ? OpenTerminal(options.terminal_columns, terminal_)
                                 : (logs_ / "errors").string();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output.c_str(), O_WRONLY | O_CREAT,
                                   0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, errors.c_str(),
                                   O_WRONLY | O_CREAT | O_NOCTTY, 0600);
  const int error = posix_spawnp(&id_, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::runtime_error("cannot start a process");
}

Process::~Process() {
  if (exit_code_) return;
  Signal(SIGKILL);
  waitpid(id_, nullptr, 0);
}

void Process::Signal(int signal) const {
  if (!exit_code_) kill(id_, signal);
}

int Process::Wait() {
  Eventually([&] {
    if (int status = 0; !exit_code_ && waitpid(id_, &status, WNOHANG) == id_) {
      exit_code_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }
    return exit_code_.has_value();
  });
  if (!exit_code_) throw std::runtime_error("the process did not end:\n" + Errors());
  return *exit_code_;
}

std::vector<pid_t> Process::Children() const {
  std::vector<pid_t> children;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    std::ifstream stat(entry.path() / "stat");
    pid_t id = 0;
    pid_t parent = 0;
    std::string name;
    char state = 0;
    if (stat >> id >> name >> state >> parent && parent == id_ && state != 'Z')
      children.push_back(id);
  }
  return children;
}

std::string Process::Output() const { return Contents(logs_ / "output"); }

std::string Process::Errors() {
  if (!terminal_.is_open()) return Contents(logs_ / "errors");
  for (char c = 0; read(terminal_.number(), &c, 1) == 1;) terminal_text_ += c;
  return terminal_text_;
}

std::string Process::AwaitLog(const std::string& marker) {
  std::string rest;
  const bool seen = Eventually([&] {
    const std::string log = Errors();
    const size_t start = log.find(marker);
    const size_t end = log.find('\n', start);
    if (end == std::string::npos) return false;
    rest = log.substr(start + marker.size(), end - start - marker.size());
    return true;
  });
  if (!seen) throw std::runtime_error(absl::StrCat("never logged '", marker, "':\n", Errors()));
  return rest;
}

Outcome RunToEnd(Words words, const std::filesystem::path& folder) {
  Process process(std::move(words), {.folder = folder});
  return {.code = process.Wait(), .output = process.Output(), .errors = process.Errors()};
}

}  // namespace roam
