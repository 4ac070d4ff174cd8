#include "learner/run/task_scores.h"

#include <algorithm>

namespace roam {

absl::Status ReportTaskScores(const EvaluationJob& job, Task task, UpdateReport& report,
                              const std::stop_token& stop) {
  constexpr int kMostScoredCmps = 20;
  struct Tally {
    double weight = 0;
    double sum = 0;
    double worst = HUGE_VAL;
  };
  const bool named = !task.cmps.empty();
  std::vector<int> cmps = named ? task.cmps : SpreadOfCmps(job.spec, kMostScoredCmps);
  cmps.resize(std::min<size_t>(cmps.size(), kMostScoredCmps));
  Tally trained;
  Tally held_out;
  for (const int cmp : cmps) {
    task.cmps = {cmp};
    ROAM_ASSIGN_OR_RETURN(const ReturnScore score,
                          EvaluateReturn(job, task, /*likeliest=*/true, stop));
    const double chance = named ? 1 : job.spec.cmps[cmp].weight;
    Tally& tally = chance > 0 ? trained : held_out;
    const double weight = chance > 0 ? chance : 1;
    tally.weight += weight;
    tally.sum += weight * score.average_return();
    tally.worst = std::min(tally.worst, score.average_return());
  }
  for (const auto& [name, tally] : {std::pair("score", trained), {"held_out_score", held_out}}) {
    if (tally.weight == 0) continue;
    report.Set(name, tally.sum / tally.weight);
    if (cmps.size() > 1) report.Set(absl::StrCat(name, "_worst"), tally.worst);
  }
  return absl::OkStatus();
}

}  // namespace roam
