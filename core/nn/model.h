#pragma once

#include <functional>
#include <stop_token>
#include <string>

#include "core/base/formats/safetensors.h"
#include "core/nn/adam.h"
#include "core/nn/network.h"
#include "core/nn/pieces.h"

namespace roam {

// A loss is the mean over a piece's rows, in a few lines of tensor algebra. It runs on any thread.
struct LossValue {
  Tensor loss;
  Tensor statistic = {};  // Optionally, another mean that the caller wants to know.
};
using Loss = std::function<LossValue(const Piece&)>;

struct LossGradient {
  Tensor gradient;
  Tensor statistic;  // Its mean over all rows.
};

struct FitOptions {
  int passes = 1;
  int64_t batch_size = 0;  // What remains of a pass is dropped.
  double learning_rate = 0;
  double max_grad_norm = 0;  // 0 for no limit.
};

// A network that is being trained, with its parameters and Adam's moments on the learner's device.
// Copies share those tensors. Outputs() and Gradient() go on in smaller pieces if memory runs out.
//
// Threads: const calls may overlap.
class Model {
 public:
  Model(const PolicyWeights& start, Compute compute);

  const PolicyArchitecture& architecture() const { return network_.architecture(); }
  const Network& network() const { return network_; }
  Compute compute() const { return compute_; }
  const Tensor& parameters() const { return parameters_; }
  Adam& adam() { return adam_; }
  // The same network with other parameters, and the same moments.
  Model With(Tensor parameters) const;

  // The chosen rows, cut for Forward().
  std::vector<RowSpan> Pieces(const NetworkInputs& inputs, RowSpan rows) const;
  // `rows` must outlive the result, which must be gone before the next Step().
  Piece Forward(const NetworkInputs& inputs, RowSpan rows, bool differentiable = true) const;

  // These two take all rows, and keep no graph.
  absl::StatusOr<Tensor> Outputs(const NetworkInputs& inputs) const;
  absl::StatusOr<std::unique_ptr<ActionDistribution>> Actions(const NetworkInputs& inputs) const;

  // Of the loss's mean over `rows`.
  absl::StatusOr<LossGradient> Gradient(const NetworkInputs& inputs, RowSpan rows,
                                        const Loss& loss) const;
  // One step of Adam. A gradient that is longer than a positive `max_norm` is first cut to that.
  void Step(const Tensor& gradient, double learning_rate, double max_norm = 0,
            const Tensor& skip = {});
  // Lowers the loss on shuffled mini-batches of the first `count` rows, if it is not recurrent.
  absl::Status Fit(const NetworkInputs& inputs, int64_t count, const Loss& loss,
                   const FitOptions& options, Rng& rng, const std::stop_token& stop = {});

  // An error that names the model, if a step has left anything that is not finite.
  absl::Status CheckFinite(const std::string& name) const;

  // Every name in the file is led by `prefix`. Restore() is InvalidArgument if the file holds no
  // model of this architecture. `weights` has what is saved beside the parameters.
  void Save(const std::string& prefix, TensorFile& file, PolicyWeights weights = {}) const;
  absl::Status Restore(const std::string& prefix, const TensorFile& file);

 private:
  Network network_;
  Compute compute_;
  Tensor parameters_;
  Adam adam_;
  // Only a GPU's failures lower it, and calls do not overlap there.
  mutable ChunkLimit piece_limit_;
};

}  // namespace roam
