#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/config/document.h"
#include "launch/envs/trust.h"
#include "launch/flags.h"
#include "study/report/sweep_records.h"
#include "study/sweep/options.h"
#include "study/sweep/source.h"

namespace roam {

// What the jobs will simulate with. They take their credentials from the environment.
EnvFlags EnvFlagsOf(const SweepOptions& options);

// One run of this program.
struct Job {
  enum class Kind : uint8_t { kTrain, kEvaluate, kFinetune };

  Kind kind = Kind::kTrain;
  std::string variant;
  std::string origin;            // Of what asked for it, for messages.
  std::filesystem::path folder;  // The run that it trains or evaluates.
  int64_t seed = 0;
  std::optional<size_t> needs = {};  // The job that must succeed first.

  // Training and fine-tuning.
  std::string config = {};
  Assignments settings = {};
  int epochs = 0;
  // A budget in steps, which only the job itself can turn into epochs. Those are then 0.
  std::optional<int64_t> steps = std::nullopt;
  std::string task = {};
  std::filesystem::path init = {};

  // Of the config that the sweep trains the run with, if that names the user's own files.
  struct OwnFiles {
    std::filesystem::path folder;
    PythonCode code;  // Empty unless the environment is Python's.
    bool chosen_by_user = false;
  };
  std::optional<OwnFiles> own_files = {};

  // Evaluation.
  PlannedEvaluation evaluation = {};
  int horizon = 0;  // 0: the domain's.
  Assignments weights = {};

  std::filesystem::path Result() const;
  std::filesystem::path LogFile() const;
  std::vector<std::string> Arguments(const SweepOptions& options) const;

  // The config that its command will read.
  absl::StatusOr<Document> LoadConfig() const;

  // Whether its result is there, and comes from the policy that it depends on as that is now.
  bool IsDone() const;
  // Makes its folder. A run begun from another policy is first moved under `out`/superseded.
  absl::Status Prepare(const std::filesystem::path& out) const;
  // After its process has succeeded and printed `output`.
  absl::Status Conclude(const std::string& output) const;
};

}  // namespace roam
