#pragma once

#include "learner/run/evaluation.h"

namespace roam {

// The closing score of a fine-tuning run: `job.episodes` with the likeliest actions in each of the
// task's CMPs, and in those that are held out.
absl::Status ReportTaskScores(const EvaluationJob& job, Task task, UpdateReport& report,
                              const std::stop_token& stop);

}  // namespace roam
