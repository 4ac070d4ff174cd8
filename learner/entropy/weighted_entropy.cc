#include "learner/entropy/weighted_entropy.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include <ATen/ops/cat.h>
#include <torch/csrc/autograd/autograd.h>
#include <torch/csrc/autograd/custom_function.h>

namespace roam {
namespace {

// Of the neighbours of all its particles. The CPU's chunks are for threads, and fit its cache.
int64_t ChunkElements(Compute compute) { return compute.device.cuda() ? 1 << 26 : 1 << 16; }

// Below this, a sum of weights may have lost terms to underflow.
constexpr double kSmallestExactMass = 1e-280;

// The CPU's kernel for log_weights.index({cells}).logsumexp(1). It spares a copy of k numbers a
// particle, and takes an exponential for each of those only where a plain sum would underflow.
// NOLINTBEGIN(readability-identifier-naming): autograd names these methods.
struct LogSumOverCells : torch::autograd::Function<LogSumOverCells> {
  static Tensor forward(torch::autograd::AutogradContext* context, const Tensor& log_weights,
                        const Tensor& cells) {
    const Tensor weights = log_weights.exp();
    const Tensor masses = weights.new_empty(weights.sizes());
    const std::span<const double> values = Elements<double>(weights);
    const std::span<const int32_t> ids = Elements<int32_t>(cells);
    const std::span<double> sums = Elements<double>(masses);
    const int64_t k = cells.size(1);
    for (int64_t i = 0; i < std::ssize(sums); ++i) {
      double sum = 0;
      for (const int32_t j : Rows(ids, k, i)) sum += values[j];
      sums[i] = sum;
    }
    Tensor log_masses = masses.log();
    const std::span<const double> logs = Elements<double>(log_weights);
    const std::span<double> results = Elements<double>(log_masses);
    for (int64_t i = 0; i < std::ssize(sums); ++i) {
      if (sums[i] > kSmallestExactMass) continue;
      const double largest =
          logs[std::ranges::max(Rows(ids, k, i), {}, [&](int32_t j) { return logs[j]; })];
      double scaled = 0;
      for (const int32_t j : Rows(ids, k, i)) scaled += std::exp(logs[j] - largest);
      results[i] = largest + std::log(scaled);
    }
    context->save_for_backward({log_weights, cells, masses, log_masses});
    return log_masses;
  }

  static torch::autograd::variable_list backward(torch::autograd::AutogradContext* context,
                                                 const torch::autograd::variable_list& grads) {
    const torch::autograd::variable_list saved = context->get_saved_variables();
    const std::span<const double> logs = Elements<double>(saved[0]);
    const std::span<const int32_t> ids = Elements<int32_t>(saved[1]);
    const std::span<const double> masses = Elements<double>(saved[2]);
    const std::span<const double> log_masses = Elements<double>(saved[3]);
    const auto grad_log_masses = Download<std::vector<double>>(grads[0]);
    const int64_t k = saved[1].size(1);
    std::vector<double> grad_weights(logs.size());
    std::vector<double> grad_logs(logs.size());
    for (int64_t i = 0; i < std::ssize(masses); ++i) {
      const double grad = grad_log_masses[i];
      if (masses[i] > kSmallestExactMass) {
        const double grad_mass = grad / masses[i];
        for (const int32_t j : Rows(ids, k, i)) grad_weights[j] += grad_mass;
      } else {
        for (const int32_t j : Rows(ids, k, i))
          grad_logs[j] += grad * std::exp(logs[j] - log_masses[i]);
      }
    }
    const at::IntArrayRef shape = saved[0].sizes();
    return {
        Borrow(grad_logs.data(), shape).addcmul(Borrow(grad_weights.data(), shape), saved[0].exp()),
        Tensor()};
  }
};
// NOLINTEND(readability-identifier-naming)

// Along each row. On a lone row CUDA would use a device-wide scan, whose rounding varies.
Tensor RunningSums(const Tensor& matrix) {
  if (matrix.size(0) > 1) return matrix.cumsum(1);
  return matrix.repeat({2, 1}).cumsum(1).narrow(0, 0, 1);
}

}  // namespace

WeightedEntropy::WeightedEntropy(GroupDensities groups, Compute compute)
    : compute_(compute), k_(groups[0].k), bias_correction_(groups[0].bias_correction) {
  const int64_t particles = std::ssize(groups[0].surprisals);
  const int64_t per_chunk =
      std::max<int64_t>(1, ChunkElements(compute) / std::ssize(groups[0].cells));
  for (int64_t first = 0; first < std::ssize(groups); first += per_chunk) {
    // The others join the first group's lists, which may be too large to copy.
    const auto joined = std::make_shared<GroupDensity>(std::move(groups[first]));
    const int64_t count = std::min(per_chunk, std::ssize(groups) - first);
    joined->cells.reserve(count * joined->cells.size());
    for (int64_t i = 1; i < count; ++i) {
      const GroupDensity group = std::move(groups[first + i]);
      for (const int32_t id : group.cells)
        joined->cells.push_back(static_cast<int32_t>(i * particles + id));
      std::ranges::copy(group.surprisals, std::back_inserter(joined->surprisals));
    }
    const Tensor cells = at::from_blob(
        joined->cells.data(), {count * particles, std::max(k_, 1)}, [joined](void* /*data*/) {},
        at::kInt);
    chunks_.push_back({.first = first,
                       .cells = ToDevice(cells, compute.device),
                       .surprisals = Upload(std::exchange(joined->surprisals, {}),
                                            {count, particles}, compute.device)});
  }
}

// On CUDA, index_put() and the gradient of index() sort before they add, and so repeat to the byte.
Tensor WeightedEntropy::LogMasses(const Tensor& log_weights, const Tensor& cells) const {
  if (k_ == 0) {
    const Tensor states = cells.squeeze(1).to(at::kLong);
    const Tensor fixed = log_weights.detach();
    const Tensor largest = fixed.scatter_reduce(0, states, fixed, "amax").index({states});
    const Tensor sums =
        fixed.new_zeros(fixed.sizes()).index_put({states}, (log_weights - largest).exp(), true);
    return sums.index({states}).log() + largest;
  }
  if (compute_.kernels) return LogSumOverCells::apply(log_weights, cells);
  // One group alone may be more than a chunk.
  std::vector<Tensor> slices = cells.split(CeilDiv(ChunkElements(compute_), k_));
  for (Tensor& slice : slices) slice = log_weights.index({slice}).logsumexp(1);
  return at::cat(slices);
}

WeightedEntropy::Estimate WeightedEntropy::InChunk(const Chunk& chunk,
                                                   const Tensor& log_ratios) const {
  const Tensor& surprisals = chunk.surprisals;
  const int64_t particles = surprisals.size(1);
  // A particle's weight is the product of the ratios that led to it, normalised over its group.
  Tensor log_products = RunningSums(log_ratios.flatten(0, 1)).reshape({surprisals.size(0), -1});
  if (const int64_t starts = particles - log_products.size(1); starts > 0) {
    log_products = at::cat({log_products, surprisals.new_zeros({surprisals.size(0), starts})}, 1);
  }
  const Tensor log_masses =
      LogMasses(log_products.log_softmax(1).flatten(), chunk.cells).view(surprisals.sizes());
  // How much likelier each particle's cell has become.
  const Tensor log_gains = k_ == 0 ? log_masses + surprisals
                                   : log_masses + std::log(static_cast<double>(particles) / k_);
  return {.entropies = (log_gains.exp() * (surprisals - log_gains)).mean(1) + bias_correction_,
          .kls = (-log_gains.detach().mean(1)).clamp_min(0)};
}

absl::StatusOr<WeightedEntropy::Estimate> WeightedEntropy::At(const Tensor& log_ratios) const {
  std::vector<Tensor> entropies(chunks_.size());
  std::vector<Tensor> kls(chunks_.size());
  ROAM_RETURN_IF_ERROR(compute_.ForEach(std::ssize(chunks_), [&](int64_t i) {
    const Estimate estimate = InChunk(chunks_[i], chunks_[i].Of(log_ratios));
    entropies[i] = estimate.entropies;
    kls[i] = estimate.kls;
    return absl::OkStatus();
  }));
  return Estimate{.entropies = at::cat(entropies), .kls = at::cat(kls)};
}

absl::StatusOr<Tensor> WeightedEntropy::Gradient(const Tensor& log_ratios,
                                                 const std::vector<int>& chosen) const {
  std::vector<double> shares(log_ratios.size(0));
  for (const int group : chosen) shares[group] = 1 / static_cast<double>(chosen.size());
  const Tensor on_device = Upload(shares, {std::ssize(shares)}, compute_.device);
  Tensor gradient = log_ratios.new_zeros(log_ratios.sizes());
  ROAM_RETURN_IF_ERROR(compute_.ForEach(std::ssize(chunks_), [&](int64_t i) {
    const Chunk& chunk = chunks_[i];
    if (std::ranges::max(Rows(shares, 1, chunk.first, chunk.surprisals.size(0))) > 0) {
      const Tensor own = chunk.Of(log_ratios).detach().requires_grad_();
      chunk.Of(gradient).copy_(
          torch::autograd::grad({InChunk(chunk, own).entropies}, {own}, {chunk.Of(on_device)})[0]);
    }
    return absl::OkStatus();
  }));
  return gradient;
}

}  // namespace roam
