#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/base/env/batched_env.h"
#include "learner/epoch/update_report.h"

namespace roam {

// One finished epoch.
struct EpochReport {
  int epoch = 0;
  int64_t env_steps = 0;  // Since the run began.
  double seconds = 0;
  double seconds_left = 0;  // Of the run, at the pace since this process took it up.
  int64_t diverged = 0;
  int64_t peak_memory_bytes = 0;
  std::vector<CmpDraw> draws;  // Of each group; none when fine-tuning.
  UpdateReport update;

  // For each CMP that was drawn, the mean entropy of its groups.
  std::map<int, double> EntropyByCmp() const;

  // Its line of metrics.jsonl.
  std::string ToJsonLine(const EnvSpec& spec) const;
};

}  // namespace roam
