#include <algorithm>
#include <utility>
#include <vector>

#include "core/base/status.h"
#include "core/nn/action_head.h"
#include "core/nn/network.h"
#include "core/nn/policy.h"

namespace roam {
namespace {

absl::Status CheckSize(absl::string_view what, size_t size, int64_t expected) {
  if (std::cmp_equal(size, expected)) return absl::OkStatus();
  return BadInput("the policy expected ", expected, " values of ", what, ", got ", size);
}

struct NetworkTape final : Tape {
  InputTable inputs;
  Network::Activations activations;
};

// Inputs, a network and an action head.
class NetworkPolicy final : public Policy {
 public:
  explicit NetworkPolicy(PolicyWeights weights)
      : weights_(std::move(weights)),
        network_(architecture()),
        head_size_(architecture().gaussian() ? architecture().outputs : 0),
        head_(MakeActionHead(weights_)) {}

  const PolicyWeights& weights() const override { return weights_; }

  absl::Status SetParameters(std::span<const float> parameters) override {
    ROAM_RETURN_IF_ERROR(
        CheckSize("parameters", parameters.size(), std::ssize(weights_.parameters)));
    std::ranges::copy(parameters, weights_.parameters.begin());
    head_ = MakeActionHead(weights_);
    return absl::OkStatus();
  }

  std::unique_ptr<PolicySession> StartSession(int slots) const override {
    return std::make_unique<Session>(*this, slots);
  }

  std::unique_ptr<Tape> NewTape() const override { return std::make_unique<NetworkTape>(); }

  int64_t TapeBytesPerStep() const override {
    return (architecture().InputWidth() + architecture().ActivationsPerStep()) *
           int64_t{sizeof(float)};
  }

  absl::Status LogProbs(const TrajectoryView& steps, Tape& tape,
                        std::span<double> log_probs) const override {
    ROAM_RETURN_IF_ERROR(CheckRows(steps.steps(), steps.observations, steps.actions));
    ROAM_RETURN_IF_ERROR(CheckSize("log-probabilities", log_probs.size(), steps.steps()));
    ROAM_RETURN_IF_ERROR(CheckSize("endings", steps.endings.size(), steps.steps()));
    InputTable& inputs = dynamic_cast<NetworkTape&>(tape).inputs;
    Network::Activations& activations = dynamic_cast<NetworkTape&>(tape).activations;
    ROAM_RETURN_IF_ERROR(EncodeTrajectories(weights_, steps, inputs));
    ROAM_RETURN_IF_ERROR(network_.Forward(weights_.parameters, inputs.view(), activations));
    for (int64_t t = 0; t < steps.steps(); ++t) {
      log_probs[t] = head_->LogProb(Rows(activations.linear.back(), architecture().outputs, t),
                                    Rows(steps.actions, architecture().action_width(), t));
    }
    return absl::OkStatus();
  }

  absl::Status AddGradient(const TrajectoryView& steps, const Tape& tape,
                           std::span<const double> coefficients,
                           std::span<float> gradient) const override {
    const Network::Activations& activations = dynamic_cast<const NetworkTape&>(tape).activations;
    const int outputs = architecture().outputs;
    ROAM_RETURN_IF_ERROR(CheckRows(steps.steps(), steps.observations, steps.actions));
    ROAM_RETURN_IF_ERROR(CheckSize("coefficients", coefficients.size(), steps.steps()));
    ROAM_RETURN_IF_ERROR(CheckSize("gradient", gradient.size(), std::ssize(weights_.parameters)));
    ROAM_RETURN_IF_ERROR(
        CheckSize("taped outputs", activations.outputs().size(), steps.steps() * outputs));
    Floats by_outputs(steps.steps() * outputs);
    std::vector<double> by_head(head_size_);
    for (int64_t t = 0; t < steps.steps(); ++t) {
      head_->Differentiate(Rows(activations.linear.back(), outputs, t),
                           Rows(steps.actions, architecture().action_width(), t), coefficients[t],
                           Rows(by_outputs, outputs, t), by_head);
    }
    for (int i = 0; i < head_size_; ++i) {
      gradient.last(head_size_)[i] += static_cast<float>(by_head[i]);
    }
    return network_.Backward(weights_.parameters,
                             dynamic_cast<const NetworkTape&>(tape).inputs.view(), activations,
                             by_outputs, gradient);
  }

 private:
  class Session final : public PolicySession {
   public:
    Session(const NetworkPolicy& policy, int slots)
        : policy_(policy),
          slots_(slots),
          streams_(slots, InputStream(policy.weights_)),
          states_(int64_t{slots} * policy.architecture().memory.units) {
      inputs_.Resize(slots, policy.architecture().InputWidth());
    }

    absl::Status Act(std::span<const float> observations, std::span<Rng> noise,
                     std::span<float> actions) override {
      const PolicyArchitecture& architecture = policy_.architecture();
      ROAM_RETURN_IF_ERROR(policy_.CheckRows(slots_, observations, actions));
      ROAM_RETURN_IF_ERROR(CheckSize("noise", noise.size(), slots_));
      for (int slot = 0; slot < slots_; ++slot) {
        inputs_.fresh[slot] = streams_[slot].fresh() ? 1 : 0;
        ROAM_RETURN_IF_ERROR(
            streams_[slot].Next(Rows(observations, architecture.observation_width, slot),
                                Rows(inputs_.rows, inputs_.width, slot)));
      }
      ROAM_RETURN_IF_ERROR(policy_.network_.Forward(policy_.weights_.parameters, inputs_.view(),
                                                    activations_, states_));
      for (int slot = 0; slot < slots_; ++slot) {
        policy_.head_->Sample(Rows(activations_.linear.back(), architecture.outputs, slot),
                              noise[slot], Rows(actions, architecture.action_width(), slot));
      }
      return absl::OkStatus();
    }

    void Forget(int slot) override { streams_[slot].Forget(); }

   private:
    const NetworkPolicy& policy_;
    int slots_;
    std::vector<InputStream> streams_;
    Floats states_;  // Of the GRU.
    InputTable inputs_;
    Network::Activations activations_;
  };

  const PolicyArchitecture& architecture() const { return weights_.architecture; }

  absl::Status CheckRows(int64_t rows, std::span<const float> observations,
                         std::span<const float> actions) const {
    ROAM_RETURN_IF_ERROR(
        CheckSize("observations", observations.size(), rows * architecture().observation_width));
    return CheckSize("actions", actions.size(), rows * architecture().action_width());
  }

  PolicyWeights weights_;
  Network network_;
  int head_size_;
  std::unique_ptr<ActionHead> head_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Policy>> MakePolicy(PolicyWeights weights) {
  ROAM_RETURN_IF_ERROR(
      CheckSize("parameters", weights.parameters.size(), weights.architecture.ParameterCount()));
  const PolicyArchitecture& architecture = weights.architecture;
  ROAM_RETURN_IF_ERROR(CheckSize("normalisation", weights.normaliser.size(),
                                 architecture.normalised ? 2 * architecture.observation_width : 0));
  return std::make_unique<NetworkPolicy>(std::move(weights));
}

}  // namespace roam
