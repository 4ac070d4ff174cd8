#include "absl/strings/escaping.h"
#include "learner/rewards/reward.h"
#include "learner/rewards/reward_client.h"

namespace roam {
namespace {

constexpr const char* kPythonStateKey = "python.state";

// A user's function or class, as docs/python-rewards.md describes it.
class PythonReward final : public Reward {
 public:
  explicit PythonReward(const Setup& setup)
      : client_(setup.reward_server, setup.spec, /*task=*/false) {}

  absl::StatusOr<Tensor> Compute(const Batch& batch) const override {
    ROAM_ASSIGN_OR_RETURN(const Floats rewards, client_.Compute(batch));
    return Upload(rewards, {std::ssize(rewards)});
  }

  absl::Status Learn(const Batch& batch, UpdateReport& report,
                     const std::stop_token& /*stop*/) override {
    ROAM_ASSIGN_OR_RETURN(const RewardClient::Learned learned, client_.Learn(batch));
    for (const auto& [name, value] : learned.metrics) report.Set("reward_" + name, value);
    state_ = absl::Base64Escape(learned.state);
    return absl::OkStatus();
  }

  void Save(TensorFile& file) const override { file.metadata[kPythonStateKey] = state_; }

  absl::Status Restore(const TensorFile& saved) override {
    const auto found = saved.metadata.find(kPythonStateKey);
    std::string state;
    if (found == saved.metadata.end() || !absl::Base64Unescape(found->second, &state)) {
      return BadInput("the reward's state is missing");
    }
    state_ = found->second;
    client_.Reset(std::move(state));
    return absl::OkStatus();
  }

 private:
  mutable RewardClient client_;
  std::string state_;
};

}  // namespace

RewardRecipe ReadPython(Settings settings) {
  settings.Text("reward", kRequired);  // Whoever starts the run starts its server.
  return {.make = [](const Setup& setup) { return std::make_unique<PythonReward>(setup); }};
}

}  // namespace roam
