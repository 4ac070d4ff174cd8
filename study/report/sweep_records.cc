#include "study/report/sweep_records.h"

#include "absl/crc/crc32c.h"
#include "absl/strings/str_format.h"
#include "core/base/formats/json_fields.h"

namespace roam {
namespace {

namespace fs = std::filesystem;

constexpr int kSweepFolderFormat = 1;
constexpr const char* kInitFile = ".init";

// So that the folder can be moved.
std::string Stored(const fs::path& path, const fs::path& folder) {
  const fs::path absolute = fs::absolute(path).lexically_normal();
  const fs::path within = absolute.lexically_relative(fs::absolute(folder).lexically_normal());
  return within.empty() || *within.begin() == ".." ? absolute : within;
}

absl::StatusOr<ManifestEntry> ToEntry(const Json& run, const fs::path& folder) {
  if (!Field(run, "folder").is_string()) return BadInput(kManifestFile, ": a run has no folder");
  ManifestEntry entry{.variant = TextOf(Field(run, "variant")),
                      .folder = folder / TextOf(Field(run, "folder"))};
  if (run.contains("init")) entry.init = folder / TextOf(Field(run, "init"));
  for (const Json& evaluation : Field(run, "evaluations")) {
    PlannedEvaluation& planned = entry.evaluations.emplace_back();
    planned.name = TextOf(Field(evaluation, "name"));
    planned.file = folder / TextOf(Field(evaluation, "file"));
    for (const Json& flag : Field(evaluation, "flags")) planned.flags.push_back(TextOf(flag));
  }
  return entry;
}

}  // namespace

absl::Status WriteManifest(const fs::path& folder, const Manifest& manifest) {
  Json runs = Json::array();
  for (const ManifestEntry& entry : manifest.runs) {
    Json run = {{"variant", entry.variant}, {"folder", Stored(entry.folder, folder)}};
    if (!entry.init.empty()) run["init"] = Stored(entry.init, folder);
    for (const PlannedEvaluation& evaluation : entry.evaluations) {
      run["evaluations"].push_back({{"name", evaluation.name},
                                    {"file", Stored(evaluation.file, folder)},
                                    {"flags", evaluation.flags}});
    }
    runs.push_back(std::move(run));
  }
  const Json json = {{"format", kSweepFolderFormat}, {"name", manifest.name}, {"runs", runs}};
  return WriteFileAtomically(folder / kManifestFile, Dump(json, 1) + "\n");
}

absl::StatusOr<Manifest> ReadManifest(const fs::path& folder) {
  ROAM_ASSIGN_OR_RETURN(const Json json, ReadJsonFile(folder / kManifestFile));
  ROAM_RETURN_IF_ERROR(CheckFormat(json, kManifestFile, kSweepFolderFormat));
  if (!Field(json, "runs").is_array()) return BadInput(kManifestFile, ": it lists no runs");
  Manifest manifest{.name = TextOf(Field(json, "name")), .runs = {}};
  for (const Json& run : Field(json, "runs")) {
    ROAM_ASSIGN_OR_RETURN(manifest.runs.emplace_back(), ToEntry(run, folder));
  }
  return manifest;
}

std::string PolicyChecksum(const fs::path& run) {
  const absl::StatusOr<std::string> bytes = ReadFile(run / "policy.safetensors", kMaxRecordBytes);
  if (!bytes.ok()) return "";
  return absl::StrFormat("%08x", static_cast<uint32_t>(absl::ComputeCrc32c(*bytes)));
}

std::string RecordedInit(const fs::path& run) {
  return ReadFile(run / kInitFile, kMaxRecordBytes).value_or("");
}

absl::Status RecordInit(const fs::path& run, const std::string& checksum) {
  return WriteFileAtomically(run / kInitFile, checksum);
}

absl::Status WriteEvaluation(const PlannedEvaluation& evaluation, const std::string& checksum,
                             std::string_view output) {
  const Json result = ParseJson(output).value_or(nullptr);
  ROAM_RETURN_IF_ERROR(ToEvaluationRecord(evaluation.name, result).status());
  const Json json = {{"format", kSweepFolderFormat},
                     {"flags", evaluation.flags},
                     {"policy", checksum},
                     {"result", result}};
  return WriteFileAtomically(evaluation.file, Dump(json, 1) + "\n");
}

absl::StatusOr<EvaluationRecord> ReadEvaluation(const PlannedEvaluation& evaluation,
                                                const std::string& checksum) {
  const std::string file = evaluation.file.filename();
  if (std::error_code ignored; !fs::exists(evaluation.file, ignored)) {
    return BadInput("the evaluation ", file, " has not been made");
  }
  ROAM_ASSIGN_OR_RETURN(const Json json, ReadJsonFile(evaluation.file));
  ROAM_RETURN_IF_ERROR(CheckFormat(json, file, kSweepFolderFormat));
  // A copy of the folder without its policies can still be reported.
  if (Field(json, "flags") != Json(evaluation.flags) ||
      (!checksum.empty() && Field(json, "policy") != checksum)) {
    return BadInput("the evaluation ", file, " is out of date");
  }
  absl::StatusOr<EvaluationRecord> record =
      ToEvaluationRecord(evaluation.name, Field(json, "result"));
  ROAM_RETURN_IF_ERROR(InContext(file, record.status()));
  return record;
}

absl::Status CreateFolder(const fs::path& folder) {
  std::error_code error;
  if (!folder.empty()) fs::create_directories(folder, error);
  if (error) return BadInput("cannot create ", folder.string(), ": ", error.message());
  return absl::OkStatus();
}

}  // namespace roam
