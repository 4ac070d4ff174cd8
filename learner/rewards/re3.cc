#include "learner/rewards/replay_distance.h"

namespace roam {
namespace {

// RE3 (Seo et al., 2021): the distance to the k-th neighbour, after an encoder that stays random.
class Re3 final : public ReplayDistance {
 public:
  using ReplayDistance::ReplayDistance;

 private:
  Tensor Distance(const Tensor& nearest) const override { return nearest.select(1, -1); }
};

}  // namespace

RewardRecipe ReadRe3(Settings settings) {
  const auto options = ReplayDistance::Options::Read(settings, /*usual_k=*/3);
  return {.make = [=](const Setup& setup) { return std::make_unique<Re3>(options, setup); },
          .check = std::bind_front(&ReplayDistance::Options::Check, options),
          .replay = ReplayUse::kUsual};
}

}  // namespace roam
