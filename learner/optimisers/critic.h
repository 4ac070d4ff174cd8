#pragma once

#include "core/nn/model.h"
#include "learner/optimisers/critic_context.h"
#include "learner/optimisers/optimiser.h"

namespace roam {

struct CriticOptions {
  static CriticOptions Read(Settings settings, const OptimiserDefaults& usual);

  double discount = 0;
  double gae_lambda = 0;
  double target_lambda = 1;  // Of the returns that it learns; 1 for the plain discounted ones.
  double reward_scale = 1;
  bool normalises_returns = false;  // In place of that scale.
  std::vector<int> hidden = {};
  FitOptions fit = {};
  int minibatches = 0;  // A pass, if `fit` has no batch size.
};

// Estimates the value of states, and from that the advantage of actions.
class Critic {
 public:
  struct Estimate {
    Tensor advantages;  // Of the tail's steps, standardised.
    double error = 0;   // The critic's mean squared one, in its own units.
    NetworkInputs inputs;
    Tensor targets;  // For the first rows of those.
  };

  // Reads what the policy reads, with traces in place of a GRU, and gives one number.
  static PolicyArchitecture ArchitectureFor(const PolicyArchitecture& policy,
                                            const CriticOptions& options, int context_width);

  // Its weights start orthogonal, with gain 1.
  Critic(CriticOptions options, const PolicyArchitecture& policy, const Setup& setup,
         const OptimiserContext& use, uint64_t seed);

  // `rewards` has one for each row of the batch, and `normaliser` is the policy's.
  absl::StatusOr<Estimate> EstimateAdvantages(const Batch& batch, Floats rewards,
                                              const Floats& normaliser);

  absl::Status Fit(const Estimate& estimate, double lr_factor, Rng& rng,
                   const std::stop_token& stop);

  void Save(TensorFile& file) const;
  absl::Status Restore(const TensorFile& saved);

 private:
  absl::StatusOr<NetworkInputs> Encode(const Batch& batch, const Floats& normaliser) const;
  void ScaleValues(double factor);
  void UpdateReturnScale(const Batch& batch, const Floats& rewards);

  CriticOptions options_;
  const EnvSpec& spec_;
  CriticContext context_;
  int skills_;
  bool sees_time_;
  Model model_;
  // The return that an output of 1 stands for. If returns are normalised, it is their root mean
  // square over `batches_` batches, and so 0 until there has been a reward.
  float return_scale_;
  int64_t batches_ = 0;
};

}  // namespace roam
