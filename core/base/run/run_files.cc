#include "core/base/run/run_files.h"

#include "core/base/env/spec_json.h"
#include "core/base/formats/bytes.h"
#include "core/base/policy/policy_file.h"
#include "core/base/status.h"
#include "core/base/system/files.h"
#include "core/base/system/machine.h"

namespace roam {
namespace {

namespace fs = std::filesystem;

template <typename T>
absl::StatusOr<T> ReadAs(const fs::path& path, absl::StatusOr<T> (*decode)(std::string_view)) {
  ROAM_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path, UsableMemoryBytes() / 4));
  absl::StatusOr<T> value = decode(bytes);
  ROAM_RETURN_IF_ERROR(InContext(path.string(), value.status()));
  return value;
}

}  // namespace

absl::Status CheckIsRun(const fs::path& folder) {
  std::error_code ignored;
  for (const char* file : {kConfigFile, kSpecFile}) {
    if (fs::exists(folder / file, ignored)) continue;
    return BadInput(
        folder.string(), " is not a run folder: ",
        fs::exists(folder, ignored) ? absl::StrCat("it has no ", file) : "it does not exist");
  }
  return absl::OkStatus();
}

absl::StatusOr<EnvSpec> ReadSpec(const fs::path& folder) {
  return ReadAs(folder / kSpecFile, SpecFromJson);
}

absl::StatusOr<PolicyWeights> ReadPolicy(const fs::path& folder) {
  return ReadAs(folder / kPolicyFile, DecodePolicy);
}

std::string StartChecksum(const PolicyWeights& policy) {
  return absl::StrCat(Checksum(EncodePolicy(policy)));
}

}  // namespace roam
