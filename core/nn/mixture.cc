#include <utility>
#include <vector>

#include "core/base/status.h"
#include "core/nn/policy.h"

namespace roam {
namespace {

// Follows one member for a whole episode (thesis 6.2.1).
class Mixture final : public Behaviour {
 public:
  Mixture(std::vector<std::unique_ptr<Policy>> members, const Floats& shares)
      : members_(std::move(members)), shares_(shares.begin(), shares.end()) {}

  std::unique_ptr<PolicySession> StartSession(int slots) const override {
    return std::make_unique<Session>(*this, slots);
  }

 private:
  class Session final : public PolicySession {
   public:
    Session(const Mixture& mixture, int slots) : mixture_(mixture), slots_(slots) {}

    absl::Status Act(std::span<const float> observations, std::span<Rng> noise,
                     std::span<float> actions) override {
      const PolicyArchitecture& architecture = mixture_.members_[0]->weights().architecture;
      const int64_t count = std::ssize(slots_);
      if (std::ssize(observations) != count * architecture.observation_width ||
          std::ssize(actions) != count * architecture.action_width() ||
          std::ssize(noise) != count) {
        return BadInput("the policy expected observations, noise and actions of ", count, " slots");
      }
      for (int64_t slot = 0; slot < count; ++slot) {
        if (slots_[slot] == nullptr) {
          slots_[slot] = mixture_.members_[noise[slot].Weighted(mixture_.shares_)]->StartSession(1);
        }
        ROAM_RETURN_IF_ERROR(slots_[slot]->Act(
            Rows(observations, architecture.observation_width, slot), noise.subspan(slot, 1),
            Rows(actions, architecture.action_width(), slot)));
      }
      return absl::OkStatus();
    }

    void Forget(int slot) override { slots_[slot].reset(); }

   private:
    const Mixture& mixture_;
    std::vector<std::unique_ptr<PolicySession>> slots_;
  };

  std::vector<std::unique_ptr<Policy>> members_;
  std::vector<double> shares_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Behaviour>> MakeBehaviour(PolicyWeights weights) {
  if (!weights.mixture()) return MakePolicy(std::move(weights));
  const int64_t size = weights.architecture.ParameterCount();
  if (std::ssize(weights.parameters) != size * std::ssize(weights.shares)) {
    return BadInput("the mixture expected ", size, " parameters for each member");
  }
  std::vector<std::unique_ptr<Policy>> members(weights.shares.size());
  for (int64_t i = 0; i < std::ssize(members); ++i) {
    const std::span<const float> part = Rows(weights.parameters, size, i);
    ROAM_ASSIGN_OR_RETURN(members[i], MakePolicy({.architecture = weights.architecture,
                                                  .parameters = {part.begin(), part.end()},
                                                  .normaliser = weights.normaliser}));
  }
  return std::make_unique<Mixture>(std::move(members), weights.shares);
}

}  // namespace roam
