#pragma once

#include <filesystem>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/base/system/files.h"

namespace roam {

// A lock on the folder itself would hold only on one client of NFS. One on a regular file that is
// open for writing holds on all.
inline constexpr const char* kLockFile = ".lock";

// Keeps other processes out of a folder until the descriptor closes, and creates the lock file if
// need be. InvalidArgument, naming `rival`, if one of them holds it.
absl::StatusOr<Descriptor> LockFolder(const std::filesystem::path& folder, std::string_view rival);

// The same without writing anything. The descriptor is closed if there is no lock file to open.
absl::StatusOr<Descriptor> LockFolderIfUsed(const std::filesystem::path& folder,
                                            std::string_view rival);

}  // namespace roam
