#include "learner/epoch/violation_penalty.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/base/policy/policy_file.h"
#include "core/base/status.h"

namespace roam {
namespace {

constexpr const char* kPenaltyTensor = "violation_penalty";
constexpr double kHighestPenalty = 30;
// Of its logarithm, an epoch.
constexpr double kPenaltyPace = 0.05;

}  // namespace

void ViolationPenalty::Learn(const Setup& setup, const Batch& batch, UpdateReport& report) {
  if (setup.constraints.empty()) return;
  struct Tally {
    double violations = 0;
    double steps = 0;
  };
  const std::vector<uint8_t> violations = setup.constraints.Violations(batch.steps);
  std::map<int, Tally> by_cmp;
  Tally all;
  for (const Segment& segment : batch.segments) {
    const int cmp = batch.plan.DrawCmp(setup.spec, segment.trajectory / batch.plan.group_size).cmp;
    const auto own = std::ranges::count(Rows(violations, 1, segment.first_row, segment.steps), 1);
    for (Tally* tally : {&all, &by_cmp[cmp]}) {
      tally->violations += static_cast<double>(own);
      tally->steps += segment.steps;
    }
  }
  double worst = 0;
  for (const auto& [cmp, tally] : by_cmp) worst = std::max(worst, tally.violations / tally.steps);
  report.Set("violation_share", all.violations / all.steps);
  report.Set("violation_share_worst", worst);
  report.Set("violation_penalty", value());
  const double excess = std::min(worst / setup.config.max_violations - 1, 1.0);
  value_ = static_cast<float>(
      std::clamp(value_ * std::exp(kPenaltyPace * excess), double{kLowest}, kHighestPenalty));
}

void ViolationPenalty::Save(TensorFile& file) const {
  if (value_ != kLowest) PutBlocks(OneBlock(kPenaltyTensor, {1}), {&value_, 1}, "", file);
}

absl::Status ViolationPenalty::Restore(const TensorFile& saved) {
  value_ = kLowest;
  if (!saved.tensors.contains(kPenaltyTensor)) return absl::OkStatus();
  ROAM_ASSIGN_OR_RETURN(const Floats values, GetBlocks(OneBlock(kPenaltyTensor, {1}), "", saved));
  value_ = values[0];
  return absl::OkStatus();
}

}  // namespace roam
