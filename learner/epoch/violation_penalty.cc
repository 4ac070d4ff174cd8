#include "learner/epoch/violation_penalty.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/base/policy/policy_file.h"
#include "core/base/status.h"

namespace roam {
namespace {

constexpr const char* kPenaltyTensor = "violation_penalty";
constexpr double kHighestPenalty = 500;
// The power of the violations' ratio to their limit by which the penalty changes in an epoch.
constexpr double kPenaltyPace = 0.07;

}  // namespace

Floats ViolationPenalty::Costs(const Setup& setup, const Batch& batch) const {
  const std::vector<uint8_t> violations = setup.constraints.Violations(batch.steps);
  Floats costs(violations.begin(), violations.end());
  for (const Segment& segment : batch.segments) {
    for (int64_t row = segment.first_row; row <= segment.last_row(); ++row) {
      if (row == segment.first_row || violations[row - 1] == 0) costs[row] *= value_;
    }
  }
  return costs;
}

void ViolationPenalty::Learn(const Setup& setup, const Batch& batch, UpdateReport& report) {
  if (setup.constraints.empty()) return;
  struct Tally {
    double violations = 0;
    double steps = 0;
  };
  const std::vector<uint8_t> violations = setup.constraints.Violations(batch.steps);
  std::map<int, Tally> by_cmp;
  Tally all;
  for (const Segment& segment :
       std::span(batch.segments).first(batch.segments.size() - batch.replayed)) {
    const int cmp = batch.DrawOf(setup.spec, segment).cmp;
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
  report.Set("violation_penalty", double{value_});
  const double excess = std::max(worst / setup.config.max_violations, 0.25);
  value_ = static_cast<float>(
      std::clamp(value_ * std::pow(excess, kPenaltyPace), double{kLowest}, kHighestPenalty));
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
