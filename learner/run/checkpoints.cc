#include "learner/run/checkpoints.h"

#include <functional>
#include <map>
#include <string>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "core/base/formats/bytes.h"
#include "core/base/run/run_config.h"
#include "core/base/status.h"
#include "core/base/system/files.h"
#include "core/base/system/log.h"
#include "core/base/system/machine.h"

namespace roam {
namespace {

constexpr std::string_view kPrefix = "epoch-";
constexpr std::string_view kSuffix = ".safetensors";

std::map<int, std::filesystem::path, std::greater<>> NewestFirst(
    const std::filesystem::path& folder) {
  std::map<int, std::filesystem::path, std::greater<>> found;
  std::error_code missing;
  for (const auto& entry : std::filesystem::directory_iterator(folder, missing)) {
    const std::string file_name = entry.path().filename();
    std::string_view name = file_name;
    if (int epoch = 0; absl::ConsumePrefix(&name, kPrefix) && absl::ConsumeSuffix(&name, kSuffix) &&
                       absl::SimpleAtoi(name, &epoch)) {
      found[epoch] = entry.path();
    }
  }
  return found;
}

absl::StatusOr<Checkpoint> Load(const std::filesystem::path& path) {
  ROAM_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path, UsableMemoryBytes() / 2));
  ROAM_ASSIGN_OR_RETURN(TensorFile file, DecodeSafetensors(bytes));
  ROAM_ASSIGN_OR_RETURN(const int64_t checksum, file.Count("crc32c"));
  file.metadata.erase("crc32c");
  if (checksum != Checksum(EncodeSafetensors(file))) return BadInput("its checksum is wrong");
  ROAM_ASSIGN_OR_RETURN(const int64_t epoch, file.Count("epoch"));
  ROAM_ASSIGN_OR_RETURN(const int64_t env_steps, file.Count("env_steps"));
  std::string settings = std::move(file.metadata["settings"]);
  return Checkpoint{.epoch = static_cast<int>(epoch),
                    .env_steps = env_steps,
                    .algorithm = std::move(file),
                    .settings = std::move(settings)};
}

}  // namespace

absl::Status SaveCheckpoint(const std::filesystem::path& folder, Checkpoint checkpoint, int keep) {
  TensorFile& file = checkpoint.algorithm;
  file.metadata["roam_format"] = absl::StrCat(kRunFormat);
  file.metadata["epoch"] = absl::StrCat(checkpoint.epoch);
  file.metadata["env_steps"] = absl::StrCat(checkpoint.env_steps);
  file.metadata["settings"] = std::move(checkpoint.settings);
  const uint32_t checksum = Checksum(EncodeSafetensors(file));
  file.metadata["crc32c"] = absl::StrCat(checksum);

  std::error_code ignored;  // The write reports a missing folder, and a spare file does no harm.
  std::filesystem::create_directories(folder, ignored);
  ROAM_RETURN_IF_ERROR(
      WriteFileAtomically(folder / absl::StrFormat("%s%06d%s", kPrefix, checkpoint.epoch, kSuffix),
                          EncodeSafetensors(file)));
  for (const auto& [epoch, path] : NewestFirst(folder)) {
    if (epoch <= checkpoint.epoch && --keep < 0) std::filesystem::remove(path, ignored);
  }
  return absl::OkStatus();
}

std::optional<int> NewestCheckpointEpoch(const std::filesystem::path& folder) {
  const auto files = NewestFirst(folder);
  return files.empty() ? std::nullopt : std::optional(files.begin()->first);
}

absl::StatusOr<std::optional<Checkpoint>> LoadNewestCheckpoint(
    const std::filesystem::path& folder) {
  const auto files = NewestFirst(folder);
  for (const auto& [epoch, path] : files) {
    absl::StatusOr<Checkpoint> checkpoint = Load(path);
    if (checkpoint.ok()) return *std::move(checkpoint);
    Warn("skipping the damaged checkpoint ", path.string(), ": ", checkpoint.status().message());
  }
  if (files.empty()) return std::nullopt;
  return BadInput("every checkpoint in ", folder.string(),
                  " is damaged, so the run cannot resume; use --out to start another");
}

}  // namespace roam
