#include "learner/rewards/reservoir.h"

#include <algorithm>

#include "core/base/policy/policy_file.h"
#include "core/base/status.h"

namespace roam {

void Reservoir::Add(Points states, Rng& rng) {
  for (int64_t i = 0; i < states.count(); ++i) {
    if (++seen_ <= capacity_) {
      values_.insert(values_.end(), states[i].begin(), states[i].end());
    } else if (const int64_t place = rng.Below(seen_); place < capacity_) {
      std::ranges::copy(states[i], Rows(values_, dim_, place).begin());
    }
  }
}

void Reservoir::Clear() {
  seen_ = 0;
  values_.clear();
}

void Reservoir::Save(TensorFile& file) const {
  file.metadata["states_seen"] = absl::StrCat(seen_);
  if (seen_ > 0) PutBlocks(OneBlock("states", {points().count(), dim_}), values_, "", file);
}

absl::Status Reservoir::Restore(const TensorFile& saved) {
  Clear();
  ROAM_ASSIGN_OR_RETURN(seen_, saved.Count("states_seen"));
  if (seen_ == 0) return absl::OkStatus();
  ROAM_ASSIGN_OR_RETURN(
      values_, GetBlocks(OneBlock("states", {std::min(seen_, capacity_), dim_}), "", saved));
  return absl::OkStatus();
}

}  // namespace roam
