#include "learner/entropy/tail_entropy.h"

#include <algorithm>
#include <utility>

#include <ATen/ops/cat.h>

#include "learner/entropy/risk.h"

namespace roam {
namespace {

// On the CPU, log-probabilities are taken for so many actions' axes at a time.
constexpr int64_t kCpuSlab = 1 << 14;

std::vector<double> EntropiesOf(const GroupDensities& groups) {
  std::vector<double> entropies(groups.size());
  std::ranges::transform(groups, entropies.begin(), &GroupDensity::Entropy);
  return entropies;
}

}  // namespace

TailEntropy::TailEntropy(const Model& old_policy, const RolloutPlan& plan, NetworkInputs inputs,
                         Tensor actions, GroupDensities groups, Options options)
    : policy_(old_policy),
      inputs_(std::move(inputs)),
      actions_(std::move(actions)),
      options_(std::move(options)),
      entropies_(EntropiesOf(groups)),
      estimator_(std::move(groups), old_policy.compute()),
      group_steps_(int64_t{plan.group_size} * plan.horizon),
      horizon_(plan.horizon),
      rows_(FirstRows(inputs_.size())) {
  // With kernels a piece keeps to one group, so that the backward pass skips all but the tail. A
  // GPU gains more from few launches.
  const int64_t run = old_policy.compute().kernels ? group_steps_ : inputs_.size();
  for (int64_t i = 0; i < inputs_.size() / run; ++i) {
    std::ranges::copy(policy_.Pieces(inputs_, Rows(rows_, run, i)), std::back_inserter(pieces_));
  }
  cache_.resize(pieces_.size());
  if (const std::vector<uint8_t>& flags = options_.deciding; std::ranges::count(flags, 0) > 0) {
    deciding_ = Upload(flags, {std::ssize(entropies_), plan.group_size, horizon_},
                       old_policy.compute().device);
  }
}

// The very code that will be compared with them gives these, so the ratios start at exactly 0.
absl::Status TailEntropy::Start() {
  ROAM_ASSIGN_OR_RETURN(sampled_log_probs_, LogProbs());
  log_ratios_ = sampled_log_probs_.new_zeros(sampled_log_probs_.sizes());
  return absl::OkStatus();
}

std::vector<int64_t> TailEntropy::PiecesOf(std::span<const int> groups) const {
  std::vector<int64_t> chosen;
  std::vector<bool> taken(pieces_.size());
  for (const int group : groups) {
    int64_t i = std::ranges::lower_bound(pieces_, group * group_steps_, {},
                                         [](RowSpan rows) { return rows.back(); }) -
                pieces_.begin();
    for (; i < std::ssize(pieces_) && pieces_[i].front() < (group + 1) * group_steps_; ++i) {
      if (!taken[i]) chosen.push_back(i);
      taken[i] = true;
    }
  }
  return chosen;
}

// The cache goes to the groups likeliest to need a backward pass next: the present tail, and a
// margin for those that will overtake. Keeping more would only cost memory traffic.
absl::StatusOr<Tensor> TailEntropy::Outputs() {
  const size_t tail = TailSize(options_.alpha, static_cast<int>(entropies_.size()));
  std::vector<int> likely = RankAscending(entropies_);
  likely.resize(std::min(likely.size(), tail + tail / 4 + 1));
  const size_t row_bytes = policy_.architecture().ActivationsPerStep() * sizeof(float);
  int64_t room = options_.activation_cache_bytes;
  std::vector<bool> cached(pieces_.size());
  for (const int64_t i : PiecesOf(likely)) {
    room -= static_cast<int64_t>(pieces_[i].size() * row_bytes);
    cached[i] = room >= 0;
  }
  for (size_t i = 0; i < pieces_.size(); ++i) {
    if (!cached[i]) cache_[i] = {};
  }
  std::vector<Tensor> outputs(pieces_.size());
  ROAM_RETURN_IF_ERROR(policy_.compute().ForEach(std::ssize(pieces_), [&](int64_t i) {
    cache_[i] = {};
    Piece piece = policy_.Forward(inputs_, pieces_[i], cached[i]);
    outputs[i] = piece.outputs.detach();
    if (cached[i]) cache_[i] = std::move(piece);
    return absl::OkStatus();
  }));
  return at::cat(outputs);
}

absl::StatusOr<Tensor> TailEntropy::LogProbs() {
  const Stopwatch stopwatch;
  ROAM_ASSIGN_OR_RETURN(const Tensor outputs, Outputs());
  const Compute compute = policy_.compute();
  const int64_t slab = compute.device.cuda() ? outputs.size(0) : CeilDiv(kCpuSlab, outputs.size(1));
  std::vector<Tensor> log_probs(CeilDiv(outputs.size(0), slab));
  ROAM_RETURN_IF_ERROR(compute.ForEach(std::ssize(log_probs), [&](int64_t i) {
    const auto part = [&](const Tensor& all) { return all.slice(0, i * slab, (i + 1) * slab); };
    log_probs[i] =
        ActionDistribution::Of(policy_.architecture(), policy_.parameters(), part(outputs))
            ->LogProb(part(actions_));
    return absl::OkStatus();
  }));
  phases_["forward"] += stopwatch.Seconds();
  return at::cat(log_probs).view({std::ssize(entropies_), -1, horizon_});
}

absl::StatusOr<TailScore> TailEntropy::Score(const Tensor& parameters) {
  policy_ = policy_.With(parameters);
  ROAM_ASSIGN_OR_RETURN(const Tensor log_probs, LogProbs());
  const Stopwatch stopwatch;
  log_ratios_ = log_probs - sampled_log_probs_;
  if (deciding_.defined()) log_ratios_ *= deciding_;
  ROAM_ASSIGN_OR_RETURN(const WeightedEntropy::Estimate estimate, estimator_.At(log_ratios_));
  entropies_ =
      Download<std::vector<double>>(at::cat({estimate.entropies, estimate.kls.mean(0, true)}));
  const double kl = entropies_.back();
  entropies_.pop_back();
  phases_["estimator"] += stopwatch.Seconds();
  return TailScore{.cvar = LowerTail(entropies_, options_.alpha).cvar, .kl = kl};
}

absl::StatusOr<Tensor> TailEntropy::LossGradient() {
  Stopwatch stopwatch;
  const std::vector<int> tail = LowerTail(entropies_, options_.alpha).groups;
  ROAM_ASSIGN_OR_RETURN(const Tensor grad_log_ratios, estimator_.Gradient(log_ratios_, tail));
  const Tensor grad_log_probs =
      -(deciding_.defined() ? grad_log_ratios * deciding_ : grad_log_ratios).flatten();
  phases_["estimator"] += stopwatch.Lap();

  const std::vector<int64_t> pieces = PiecesOf(tail);
  const auto term = [&](int64_t rank) {
    const int64_t i = pieces[rank];
    const Piece piece =
        cache_[i].outputs.defined() ? cache_[i] : policy_.Forward(inputs_, pieces_[i]);
    return piece.Gradient(piece.Actions()->LogProb(piece.Of(actions_)), piece.Of(grad_log_probs));
  };
  absl::StatusOr<Tensor> gradient = SumInOrder(std::ssize(pieces), term, policy_.compute());
  phases_["backward"] += stopwatch.Lap();
  return gradient;
}

}  // namespace roam
