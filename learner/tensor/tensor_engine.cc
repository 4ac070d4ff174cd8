#include "learner/tensor/tensor_engine.h"

#include <limits>
#include <utility>

#include <ATen/Context.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/stack.h>

#include "core/base/status.h"
#include "core/base/system/stopwatch.h"
#include "core/nn/inputs.h"
#include "core/nn/tensor_policy.h"
#include "core/nn/threading.h"
#include "core/nn/torch_interop.h"
#include "learner/entropy/risk.h"
#include "learner/tensor/tensor_estimator.h"

namespace roam {
namespace {

class TensorEngine final : public UpdateEngine {
 public:
  TensorEngine(Options options, const TensorOptions& tensors, std::unique_ptr<TensorSearch> search)
      : options_(std::move(options)),
        device_(tensors.device),
        limit_(tensors.chunk_elements.value_or(device_.cuda() ? ChunkLimit::kForGpu
                                                              : ChunkLimit::kForCpu),
               tensors.on_smaller_chunks),
        search_(std::move(search)) {
    // The environment may ask for TF32, whose errors of 1e-3 would add up along a trajectory.
    at::globalContext().setAllowTF32CuBLAS(false);
  }

  absl::StatusOr<BatchScore> Begin(const Trajectories& batch, const LearnerState& start) override {
    if (batch.steps() > std::numeric_limits<int32_t>::max()) {
      return absl::ResourceExhaustedError("a batch on a device must have fewer than 2^31 steps");
    }
    stopwatch_.Lap();
    architecture_ = start.policy.architecture;
    adam_steps_ = start.adam.steps;

    return OnDevice([&]() -> absl::StatusOr<BatchScore> {
      ReleaseBatch();
      ROAM_RETURN_IF_ERROR(MakeEstimator(batch));
      const at::Tensor entropies = estimator_->Entropies();
      BatchScore score{.entropies = Download<std::vector<double>>(entropies),
                       .coincident = estimator_->Coincident()};
      search_seconds_ = stopwatch_.Lap();

      InputTable inputs;
      ROAM_RETURN_IF_ERROR(EncodeTrajectories(start.policy, batch.View(0, batch.count), inputs));
      inputs_ = Upload(inputs.rows, {batch.count, batch.horizon, inputs.width}, device_);
      fresh_ = std::move(inputs.fresh);
      actions_ = Upload(batch.actions, {batch.count, batch.horizon, batch.action_width}, device_);
      const int64_t size = architecture_.ParameterCount();
      accepted_ = Upload(start.policy.parameters, {size}, device_);
      mean_ = Upload(start.adam.mean, {size}, device_);
      square_ = Upload(start.adam.square, {size}, device_);
      behaviour_ = LogProbs(accepted_);
      estimator_->Weigh(behaviour_.new_zeros(behaviour_.sizes()), limit_);
      tail_ = LowestGroups(entropies);
      return score;
    });
  }

  // The forward pass is repeated for the tail: picking its activations out of all the groups' would
  // need the ranking on the host, or cost as much as computing them.
  absl::Status Differentiate() override {
    return OnDevice([&] {
      const at::Tensor coefficients =
          estimator_->Differentiate(tail_, inputs_.size(1), limit_).div(tail_.size(0));
      const at::Tensor trajectories = Members(tail_, options_.entropy.group_size);
      const at::Tensor parameters = accepted_.detach().requires_grad_();
      limit_.ForChunks(trajectories.size(0), 2 * TrajectoryCost(),
                       [&](int64_t first, int64_t size) {
                         const at::Tensor chosen = trajectories.narrow(0, first, size);
                         TensorLogProbs(architecture_, parameters, inputs_.index_select(0, chosen),
                                        FreshOf(chosen), actions_.index_select(0, chosen))
                             .backward(coefficients.narrow(0, first, size));
                       });
      gradient_ = parameters.grad();
      return absl::OkStatus();
    });
  }

  absl::StatusOr<StepScore> TryStep(double learning_rate) override {
    return OnDevice([&]() -> absl::StatusOr<StepScore> {
      const AdamCorrection correction = CorrectionAt(adam_steps_ + 1);
      const at::Tensor mean = mean_.lerp(gradient_, 1 - Adam::kBeta1);
      const at::Tensor square = square_.lerp(gradient_.square(), 1 - Adam::kBeta2);
      candidate_ = accepted_.addcdiv(mean, square.sqrt().mul_(correction.root).add_(Adam::kEpsilon),
                                     learning_rate * correction.mean);

      const TensorEstimator::Estimate estimate =
          estimator_->Weigh(LogProbs(candidate_).sub_(behaviour_), limit_);
      tail_ = LowestGroups(estimate.entropies);
      const auto score = Download<std::vector<double>>(
          at::stack({estimate.entropies.index_select(0, tail_).mean(), estimate.kls.mean()}));
      // Last, so that running out of memory above does not apply the gradient twice.
      mean_ = mean;
      square_ = square;
      ++adam_steps_;
      return StepScore{.cvar = score[0], .kl = score[1]};
    });
  }

  void Accept() override { accepted_ = candidate_; }

  absl::StatusOr<LearnerState> End(PhaseSeconds& phases) override {
    return OnDevice([&]() -> absl::StatusOr<LearnerState> {
      LearnerState state{
          .policy = {.architecture = architecture_, .parameters = Download<Floats>(accepted_)},
          .adam = Adam()};
      state.adam.steps = adam_steps_;
      state.adam.mean = Download<Floats>(mean_);
      state.adam.square = Download<Floats>(square_);
      ReleaseBatch();
      // A finer split would need the host to wait for the device between the parts of a step.
      phases["neighbours"] += search_seconds_;
      phases["gradient_steps"] += stopwatch_.Lap();
      return state;
    });
  }

 private:
  // `work` must be safe to repeat.
  template <typename Work>
  std::invoke_result_t<Work> OnDevice(const Work& work) {
    ComputeOnThisThreadOnly();
    return Catching("LibTorch", [&]() -> std::invoke_result_t<Work> {
      try {
        return limit_.Fitting(work);
      } catch (const c10::OutOfMemoryError&) {
        return absl::ResourceExhaustedError(absl::StrCat(
            "the batch does not fit on ", device_.name(),
            " even in the smallest chunks; lower rollout.trajectories or algorithm.k"));
      }
    });
  }

  void ReleaseBatch() {
    inputs_ = actions_ = behaviour_ = at::Tensor();
    estimator_.reset();
  }

  absl::Status MakeEstimator(const Trajectories& batch) {
    const EntropyOptions& entropy = options_.entropy;
    const int groups = batch.count / entropy.group_size;
    if (entropy.counts) {
      GroupEstimators counted(groups);
      for (int group = 0; group < groups; ++group)
        counted[group] = CountGroup(batch, entropy, group);
      estimator_ = MakeHostEstimator(std::move(counted), device_);
      return absl::OkStatus();
    }
    const int dim = entropy.space.dim();
    const std::vector<float> particles = entropy.space.Extract(batch, 0, batch.count);
    ROAM_RETURN_IF_ERROR(CheckSearchable({.values = particles, .dim = dim}, entropy.k));
    const at::Tensor points = Upload(particles, {groups, batch.steps() / groups, dim}, device_);
    estimator_ = MakeKnnTensorEstimator({.values = particles, .dim = dim},
                                        search_->Find(points, entropy.k, limit_), groups,
                                        entropy.min_radius, device_);
    return absl::OkStatus();
  }

  // Only a GRU needs these, so only then does the host wait to learn the ranking.
  std::vector<uint8_t> FreshOf(const at::Tensor& trajectories) const {
    std::vector<uint8_t> fresh;
    if (!architecture_.recurrent()) return fresh;
    for (const int64_t trajectory : Download<std::vector<int64_t>>(trajectories.to(at::kLong))) {
      const auto flags = Rows(fresh_, inputs_.size(1), trajectory);
      fresh.insert(fresh.end(), flags.begin(), flags.end());
    }
    return fresh;
  }

  int64_t TrajectoryCost() const { return inputs_.size(1) * architecture_.ActivationsPerStep(); }

  at::Tensor LogProbs(const at::Tensor& parameters) const {
    const at::Tensor result =
        at::empty({inputs_.size(0), inputs_.size(1)}, inputs_.options().dtype(at::kDouble));
    limit_.ForChunks(result.size(0), TrajectoryCost(), [&](int64_t first, int64_t size) {
      result.narrow(0, first, size)
          .copy_(TensorLogProbs(architecture_, parameters, inputs_.narrow(0, first, size),
                                Rows(fresh_, inputs_.size(1), first, size),
                                actions_.narrow(0, first, size)));
    });
    return result;
  }

  at::Tensor LowestGroups(const at::Tensor& entropies) const {
    const int size = TailSize(options_.alpha, static_cast<int>(entropies.size(0)));
    return std::get<1>(entropies.sort(/*stable=*/std::optional(true))).narrow(0, 0, size);
  }

  Options options_;
  Device device_;
  ChunkLimit limit_;
  std::unique_ptr<TensorSearch> search_;

  PolicyArchitecture architecture_;
  at::Tensor inputs_;
  std::vector<uint8_t> fresh_;
  at::Tensor actions_;
  at::Tensor behaviour_;
  std::unique_ptr<TensorEstimator> estimator_;

  at::Tensor accepted_;
  at::Tensor candidate_;
  at::Tensor gradient_;
  at::Tensor mean_;
  at::Tensor square_;
  int64_t adam_steps_ = 0;

  at::Tensor tail_;  // Under the parameters that were scored last.

  Stopwatch stopwatch_;
  double search_seconds_ = 0;
};

}  // namespace

std::unique_ptr<UpdateEngine> MakeTensorEngine(UpdateEngine::Options options,
                                               const TensorOptions& tensors,
                                               std::unique_ptr<TensorSearch> search) {
  return std::make_unique<TensorEngine>(std::move(options), tensors, std::move(search));
}

}  // namespace roam
