#include "core/base/system/folder_lock.h"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>
#include <system_error>

#include "core/base/status.h"
#include "core/base/system/log.h"

namespace roam {
namespace {

constexpr int kOpenFlags = O_RDWR | O_CLOEXEC | O_NOFOLLOW;

absl::StatusOr<Descriptor> Lock(Descriptor file, const std::filesystem::path& folder,
                                std::string_view rival) {
  if (!file.is_open() || flock(file.number(), LOCK_EX | LOCK_NB) == 0) return file;
  if (errno == EWOULDBLOCK) return BadInput(folder.string(), " is in use by another ", rival);
  Warn("the file system of ", folder.string(), " has no locks; start only one ", rival, " on it");
  return file;
}

}  // namespace

absl::StatusOr<Descriptor> LockFolder(const std::filesystem::path& folder, std::string_view rival) {
  const std::filesystem::path path = folder / kLockFile;
  Descriptor file(open(path.c_str(), kOpenFlags | O_CREAT, 0666));
  if (!file.is_open()) {
    return BadInput("cannot write ", path.string(), ": ", std::generic_category().message(errno));
  }
  return Lock(std::move(file), folder, rival);
}

absl::StatusOr<Descriptor> LockFolderIfUsed(const std::filesystem::path& folder,
                                            std::string_view rival) {
  return Lock(Descriptor(open((folder / kLockFile).c_str(), kOpenFlags)), folder, rival);
}

}  // namespace roam
