#include "core/base/system/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

#include "core/base/status.h"
#include "core/base/text.h"

namespace roam {
namespace {

std::string LastError() { return std::generic_category().message(errno); }

absl::Status WriteError(const std::filesystem::path& path) {
  return absl::InternalError(absl::StrCat("cannot write ", path.string(), ": ", LastError()));
}

// A folder from someone else may hold a link to any of this user's files.
bool WriteToDisk(const std::filesystem::path& path, int mode, std::string_view content) {
  const Descriptor file(
      open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW | mode, 0666));
  if (!file.is_open()) return false;
  while (!content.empty()) {
    const ssize_t written = write(file.number(), content.data(), content.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) content.remove_prefix(written);
  }
  return fsync(file.number()) == 0;
}

}  // namespace

Descriptor::~Descriptor() {
  if (is_open()) close(number_);
}

absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path, int64_t max_bytes) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat facts = {};
  if (!file.is_open() || fstat(file.number(), &facts) != 0) {
    return BadInput("cannot read ", path.string(), ": ", LastError());
  }
  const bool is_device =
      (S_ISCHR(facts.st_mode) || S_ISBLK(facts.st_mode)) && isatty(file.number()) == 0;
  std::string content;
  std::array<char, 65536> buffer{};
  while (const ssize_t count = read(file.number(), buffer.data(), buffer.size())) {
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return BadInput("cannot read ", path.string(), ": ", LastError());
    if (is_device) return BadInput(path.string(), " is a device; expected a file or a pipe");
    if (std::max<int64_t>(facts.st_size, std::ssize(content) + count) > max_bytes) {
      return BadInput(path.string(), ": the file is too large; expected at most ",
                      ByteSize(static_cast<double>(max_bytes)));
    }
    content.append(buffer.data(), count);
  }
  return content;
}

absl::Status WriteFileAtomically(const std::filesystem::path& path, std::string_view content) {
  const std::string unfinished = absl::StrCat(path.string(), kUnfinishedSuffix);
  if (std::error_code ignored; std::filesystem::is_symlink(unfinished, ignored)) {
    unlink(unfinished.c_str());
  }
  if (!WriteToDisk(unfinished, O_TRUNC, content) || rename(unfinished.c_str(), path.c_str()) != 0) {
    const absl::Status error = WriteError(path);
    unlink(unfinished.c_str());
    return error;
  }
  // The rename itself must outlive a power cut. Some network file systems refuse; that is harmless.
  const Descriptor folder(
      open(std::filesystem::absolute(path).parent_path().c_str(), O_RDONLY | O_CLOEXEC));
  if (folder.is_open()) fsync(folder.number());
  return absl::OkStatus();
}

absl::Status AppendToFile(const std::filesystem::path& path, std::string_view content) {
  return WriteToDisk(path, O_APPEND, content) ? absl::OkStatus() : WriteError(path);
}

}  // namespace roam
