#include "bench/tabular.h"

#include <array>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "bench/trainings.h"
#include "core/base/status.h"
#include "core/base/system/stopwatch.h"
#include "launch/process/child.h"

namespace roam {
namespace {

constexpr int kRounds = 3;

struct Job {
  const char* mdp;
  const char* method;
  double target_seconds;  // 0 for none.
};

constexpr std::array<Job, 7> kJobs = {{{"knight-quest", "column-sum", 2},
                                       {"knight-quest", "dual", 2},
                                       {"knight-quest", "frobenius", 60},
                                       {"knight-quest", "infinity", 0},
                                       {"knight-quest", "maxent", 0},
                                       {"windy-grid", "column-sum", 60},
                                       {"windy-grid", "dual", 60}}};

// Returns the first line, which holds the objective and comes once all the work is done.
absl::StatusOr<std::string> SolveOnce(const std::filesystem::path& roam, const Job& job) {
  ROAM_ASSIGN_OR_RETURN(
      const std::unique_ptr<Child> child,
      Child::Start({.program = roam,
                    .words = {"roam", "tabular", "solve", job.mdp, "--method", job.method}}));
  std::string line = child->ReadLine().value_or("");
  if (!line.starts_with("objective")) {
    return absl::InternalError(absl::StrCat(job.method, " failed on ", job.mdp));
  }
  absl::RemoveExtraAsciiWhitespace(&line);
  return line;
}

}  // namespace

absl::Status MeasureTabular(const std::filesystem::path& roam, Findings& findings) {
  for (const Job& job : kJobs) {
    std::vector<double> seconds;
    std::string objective;
    for (int round = 0; round < kRounds; ++round) {
      const Stopwatch stopwatch;
      ROAM_ASSIGN_OR_RETURN(objective, SolveOnce(roam, job));
      seconds.push_back(stopwatch.Seconds());
    }
    const std::string work = absl::StrCat(job.mdp, " by ", job.method);
    if (job.target_seconds > 0) {
      findings.AtMost(work, Median(seconds), job.target_seconds, " s", objective);
    } else {
      findings.Note(work, absl::StrFormat("%.3g s", Median(seconds)), objective);
    }
  }
  return absl::OkStatus();
}

}  // namespace roam
