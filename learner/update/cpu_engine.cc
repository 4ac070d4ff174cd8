#include "learner/update/cpu_engine.h"

#include <algorithm>
#include <utility>

#include "core/base/status.h"
#include "core/base/system/stopwatch.h"
#include "core/nn/policy.h"
#include "learner/entropy/risk.h"
#include "learner/update/gradient_sum.h"
#include "learner/update/spares.h"

namespace roam {
namespace {

constexpr int kRowsPerPiece = 1024;

class CpuEngine final : public UpdateEngine {
 public:
  CpuEngine(Options options, std::unique_ptr<NeighbourSearch> search, ThreadPool& pool)
      : options_(std::move(options)), search_(std::move(search)), pool_(pool) {}

  absl::StatusOr<BatchScore> Begin(const Trajectories& batch, const LearnerState& start) override {
    stopwatch_.Lap();
    phases_.clear();
    batch_ = &batch;
    state_ = start;
    ROAM_ASSIGN_OR_RETURN(policy_, MakePolicy(start.policy));
    if (!gradient_) gradient_ = std::make_unique<GradientSum>(std::ssize(start.policy.parameters));

    ROAM_ASSIGN_OR_RETURN(groups_, EstimateGroups(batch, options_.entropy, *search_, pool_));
    BatchScore score = BatchScore::Of(groups_);
    entropies_ = score.entropies;
    Charge("neighbours");

    piece_size_ = TrajectoriesPerPiece(options_.entropy.group_size, batch.horizon);
    pieces_per_group_ = CeilDiv(options_.entropy.group_size, piece_size_);
    behaviour_.assign(batch.steps(), 0);
    log_ratios_.resize(batch.steps());
    coefficients_.resize(batch.steps());
    // Against zeros, the ratios are the log-probabilities, by the very code that will be compared
    // with them. So the true ratios start at exactly 0.
    ROAM_RETURN_IF_ERROR(ComputeLogRatios());
    std::swap(behaviour_, log_ratios_);
    return score;
  }

  absl::Status Differentiate() override {
    const std::vector<int> tail = LowerTail(entropies_, options_.alpha).groups;
    ROAM_RETURN_IF_ERROR(pool_.ForEach(std::ssize(tail), [&](int64_t rank) {
      const int group = tail[rank];
      const std::span<double> coefficients = OfGroup(coefficients_, group);
      groups_[group]->Differentiate(OfGroup(log_ratios_, group), batch_->horizon, coefficients);
      for (double& coefficient : coefficients) coefficient /= static_cast<double>(tail.size());
      return absl::OkStatus();
    }));
    Charge("estimator");

    const auto add_piece = [&](int64_t term, std::span<float> sum) {
      return AddGradient(
          tail[term / pieces_per_group_] * pieces_per_group_ + term % pieces_per_group_, sum);
    };
    ROAM_RETURN_IF_ERROR(
        gradient_->Compute(std::ssize(tail) * pieces_per_group_, add_piece, pool_));
    Charge("backward");
    return absl::OkStatus();
  }

  absl::StatusOr<StepScore> TryStep(double learning_rate) override {
    candidate_ = state_.policy.parameters;
    state_.adam.Ascend(gradient_->total(), learning_rate, candidate_);
    ROAM_RETURN_IF_ERROR(policy_->SetParameters(candidate_));
    Charge("optimiser");

    ROAM_RETURN_IF_ERROR(ComputeLogRatios());
    std::vector<double> kls(groups_.size());
    ROAM_RETURN_IF_ERROR(pool_.ForEach(std::ssize(groups_), [&](int64_t group) {
      const WeightedEstimate estimate =
          groups_[group]->Estimate(OfGroup(log_ratios_, group), batch_->horizon);
      entropies_[group] = estimate.entropy;
      kls[group] = estimate.kl;
      return absl::OkStatus();
    }));
    Charge("estimator");
    return StepScore{.cvar = LowerTail(entropies_, options_.alpha).cvar, .kl = Mean(kls)};
  }

  void Accept() override { state_.policy.parameters = candidate_; }

  absl::StatusOr<LearnerState> End(PhaseSeconds& phases) override {
    for (const auto& [phase, seconds] : phases_) phases[phase] += seconds;
    groups_.clear();
    return std::move(state_);
  }

 private:
  struct Piece {
    TrajectoryView steps;
    int64_t first_step;

    std::span<double> Of(std::vector<double>& per_step) const {
      return std::span(per_step).subspan(first_step, steps.steps());
    }
  };

  Piece GetPiece(int64_t index) const {
    const int group_size = options_.entropy.group_size;
    const auto within = static_cast<int>(index % pieces_per_group_ * piece_size_);
    const auto first = static_cast<int>(index / pieces_per_group_ * group_size + within);
    return {.steps = batch_->View(first, std::min(piece_size_, group_size - within)),
            .first_step = int64_t{first} * batch_->horizon};
  }

  std::span<double> OfGroup(std::vector<double>& per_step, int64_t group) const {
    return Rows(per_step, int64_t{options_.entropy.group_size} * batch_->horizon, group);
  }

  // Gives the cache to the groups likeliest to need a backward pass next: the present tail, and a
  // margin for those that will overtake. Keeping more would only cost memory traffic.
  void AssignCache() {
    const int64_t tail = TailSize(options_.alpha, static_cast<int>(groups_.size()));
    const int64_t likely = std::min(std::ssize(groups_), tail + tail / 4 + 1);
    const int64_t tape_bytes = policy_->TapeBytesPerStep() * piece_size_ * batch_->horizon;
    const int64_t tapes =
        std::min(likely * pieces_per_group_, options_.activation_cache_bytes / tape_bytes);
    while (std::ssize(cache_) < tapes) cache_.push_back(policy_->NewTape());

    const std::vector<int> ranking = RankAscending(entropies_);
    cached_tape_.assign(groups_.size() * pieces_per_group_, nullptr);
    for (int64_t i = 0; i < tapes; ++i) {
      cached_tape_[ranking[i / pieces_per_group_] * pieces_per_group_ + i % pieces_per_group_] =
          cache_[i].get();
    }
  }

  absl::Status ComputeLogRatios() {
    AssignCache();
    ROAM_RETURN_IF_ERROR(pool_.ForEach(std::ssize(cached_tape_), [&](int64_t index) {
      const Piece piece = GetPiece(index);
      const std::span<double> ratios = piece.Of(log_ratios_);
      const auto forward = [&](Tape& tape) { return policy_->LogProbs(piece.steps, tape, ratios); };
      Tape* cached = cached_tape_[index];
      ROAM_RETURN_IF_ERROR(cached != nullptr ? forward(*cached) : WithSpareTape(forward));
      std::ranges::transform(ratios, piece.Of(behaviour_), ratios.begin(), std::minus());
      return absl::OkStatus();
    }));
    Charge("forward");
    return absl::OkStatus();
  }

  absl::Status AddGradient(int64_t index, std::span<float> sum) {
    const Piece piece = GetPiece(index);
    const auto backward = [&](const Tape& tape) {
      return policy_->AddGradient(piece.steps, tape, piece.Of(coefficients_), sum);
    };
    if (cached_tape_[index] != nullptr) return backward(*cached_tape_[index]);
    return WithSpareTape([&](Tape& tape) {
      std::vector<double> log_probs(piece.steps.steps());
      ROAM_RETURN_IF_ERROR(policy_->LogProbs(piece.steps, tape, log_probs));
      return backward(tape);
    });
  }

  template <typename Use>
  absl::Status WithSpareTape(const Use& use) {
    return spare_.With([&] { return policy_->NewTape(); }, use);
  }

  void Charge(const char* phase) { phases_[phase] += stopwatch_.Lap(); }

  Options options_;
  std::unique_ptr<NeighbourSearch> search_;
  ThreadPool& pool_;

  const Trajectories* batch_ = nullptr;
  GroupEstimators groups_;
  int piece_size_ = 0;
  int64_t pieces_per_group_ = 0;

  LearnerState state_;
  Floats candidate_;
  std::unique_ptr<GradientSum> gradient_;

  // These describe the parameters that were scored last.
  std::unique_ptr<Policy> policy_;
  std::vector<double> entropies_;
  std::vector<Tape*> cached_tape_;  // By piece; null outside the cache.
  std::vector<double> log_ratios_;

  std::vector<double> behaviour_;
  std::vector<double> coefficients_;
  std::vector<std::unique_ptr<Tape>> cache_;
  Spares<Tape> spare_;  // For pieces outside the cache.
  Stopwatch stopwatch_;
  PhaseSeconds phases_;
};

}  // namespace

int TrajectoriesPerPiece(int group_size, int horizon) {
  return std::clamp(kRowsPerPiece / horizon, 1, group_size);
}

std::unique_ptr<UpdateEngine> MakeCpuEngine(UpdateEngine::Options options,
                                            std::unique_ptr<NeighbourSearch> search,
                                            ThreadPool& pool) {
  return std::make_unique<CpuEngine>(std::move(options), std::move(search), pool);
}

}  // namespace roam
