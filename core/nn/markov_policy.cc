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
  Network::Activations activations;
};

// A policy without memory: a network from the observation to an action head.
class MarkovPolicy final : public Policy {
 public:
  explicit MarkovPolicy(PolicyWeights weights)
      : weights_(std::move(weights)),
        network_(architecture()),
        head_size_(architecture().gaussian() ? architecture().outputs : 0),
        head_(MakeHead()) {}

  const PolicyWeights& weights() const override { return weights_; }

  absl::Status SetParameters(std::span<const float> parameters) override {
    ROAM_RETURN_IF_ERROR(
        CheckSize("parameters", parameters.size(), std::ssize(weights_.parameters)));
    std::ranges::copy(parameters, weights_.parameters.begin());
    head_ = MakeHead();
    return absl::OkStatus();
  }

  std::unique_ptr<PolicySession> StartSession(int slots) const override {
    return std::make_unique<Session>(*this, slots);
  }

  std::unique_ptr<Tape> NewTape() const override { return std::make_unique<NetworkTape>(); }

  int64_t TapeBytesPerStep() const override {
    return architecture().ActivationsPerStep() * int64_t{sizeof(float)};
  }

  absl::Status LogProbs(const TrajectoryView& steps, Tape& tape,
                        std::span<double> log_probs) const override {
    ROAM_RETURN_IF_ERROR(CheckRows(steps.steps(), steps.observations, steps.actions));
    ROAM_RETURN_IF_ERROR(CheckSize("log-probabilities", log_probs.size(), steps.steps()));
    Network::Activations& activations = dynamic_cast<NetworkTape&>(tape).activations;
    ROAM_RETURN_IF_ERROR(Forward(steps.observations, activations));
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
    return network_.Backward(weights_.parameters, steps.observations, activations, by_outputs,
                             gradient);
  }

 private:
  class Session final : public PolicySession {
   public:
    Session(const MarkovPolicy& policy, int slots) : policy_(policy), slots_(slots) {}

    absl::Status Act(std::span<const float> observations, std::span<Rng> noise,
                     std::span<float> actions) override {
      const PolicyArchitecture& architecture = policy_.architecture();
      ROAM_RETURN_IF_ERROR(policy_.CheckRows(slots_, observations, actions));
      ROAM_RETURN_IF_ERROR(CheckSize("noise", noise.size(), slots_));
      ROAM_RETURN_IF_ERROR(policy_.Forward(observations, activations_));
      for (int slot = 0; slot < slots_; ++slot) {
        policy_.head_->Sample(Rows(activations_.linear.back(), architecture.outputs, slot),
                              noise[slot], Rows(actions, architecture.action_width(), slot));
      }
      return absl::OkStatus();
    }

    void Forget(int /*slot*/) override {}

   private:
    const MarkovPolicy& policy_;
    int slots_;
    Network::Activations activations_;
  };

  const PolicyArchitecture& architecture() const { return weights_.architecture; }

  absl::Status Forward(std::span<const float> observations,
                       Network::Activations& activations) const {
    return network_.Forward(weights_.parameters, observations, activations);
  }

  std::unique_ptr<ActionHead> MakeHead() const {
    return MakeActionHead(architecture().distribution,
                          std::span(weights_.parameters).last(head_size_));
  }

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
  return std::make_unique<MarkovPolicy>(std::move(weights));
}

}  // namespace roam
