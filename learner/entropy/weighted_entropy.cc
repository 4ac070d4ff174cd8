#include "learner/entropy/weighted_entropy.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <torch/csrc/autograd/autograd.h>
#include <torch/csrc/autograd/custom_function.h>

namespace roam {
namespace {

// Of the neighbours of all its particles. The CPU's chunks are for threads, and fit its cache.
constexpr int64_t kCpuChunkElements = 1 << 16;
constexpr int64_t kGpuChunkElements = 1 << 26;
// Below this, a sum of weights may have lost terms to underflow.
constexpr double kSmallestExactMass = 1e-280;

// The CPU's kernel for weights.index({cells}).sum(1), which spares a copy of k numbers a particle.
// NOLINTBEGIN(readability-identifier-naming): autograd names these methods.
struct SumOverCells : torch::autograd::Function<SumOverCells> {
  static Tensor forward(torch::autograd::AutogradContext* context, const Tensor& weights,
                        const Tensor& cells) {
    context->saved_data["cells"] = cells;
    Tensor masses = weights.new_empty(weights.sizes());
    const std::span<const double> values = Elements<double>(weights);
    const int32_t* id = Elements<int32_t>(cells).data();
    const int64_t k = cells.size(1);
    for (double& mass : Elements<double>(masses)) {
      double sum = 0;
      for (int64_t j = 0; j < k; ++j) sum += values[*id++];
      mass = sum;
    }
    return masses;
  }

  static torch::autograd::variable_list backward(torch::autograd::AutogradContext* context,
                                                 const torch::autograd::variable_list& grads) {
    const Tensor cells = context->saved_data["cells"].toTensor();
    const Tensor grad_masses = grads[0].contiguous();
    const Tensor grad_weights = grad_masses.new_zeros(grad_masses.sizes());
    const std::span<double> sums = Elements<double>(grad_weights);
    const int32_t* id = Elements<int32_t>(cells).data();
    const int64_t k = cells.size(1);
    for (const double grad : Elements<double>(grad_masses)) {
      for (int64_t j = 0; j < k; ++j) sums[*id++] += grad;
    }
    return {grad_weights, Tensor()};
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
  const int64_t particles = std::ssize(groups[0].surprises);
  const int64_t per_chunk =
      std::max<int64_t>(1, (compute.device.cuda() ? kGpuChunkElements : kCpuChunkElements) /
                               std::ssize(groups[0].cells));
  for (int64_t first = 0; first < std::ssize(groups); first += per_chunk) {
    const int64_t count = std::min(per_chunk, std::ssize(groups) - first);
    const Tensor cells = at::empty({count * particles, std::max(k_, 1)}, at::kInt);
    const Tensor surprises = at::empty({count, particles}, at::kDouble);
    int32_t* next = Elements<int32_t>(cells).data();
    for (int64_t i = 0; i < count; ++i) {
      const GroupDensity group = std::move(groups[first + i]);  // Freed as it is copied.
      for (const int32_t id : group.cells) *next++ = static_cast<int32_t>(i * particles + id);
      std::ranges::copy(group.surprises, &Elements<double>(surprises)[i * particles]);
    }
    chunks_.push_back({.first = first,
                       .cells = ToDevice(cells, compute.device),
                       .surprises = ToDevice(surprises, compute.device)});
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
  if (compute_.kernels) {
    const Tensor masses = SumOverCells::apply(log_weights.exp(), cells);
    if (masses.detach().min().item<double>() > kSmallestExactMass) return masses.log();
  }
  return log_weights.index({cells}).logsumexp(1);
}

WeightedEntropy::Estimate WeightedEntropy::InChunk(const Chunk& chunk,
                                                   const Tensor& log_ratios) const {
  const Tensor& surprises = chunk.surprises;
  const int64_t particles = surprises.size(1);
  // A particle's weight is the product of the ratios that led to it, normalised over its group.
  Tensor log_products = RunningSums(log_ratios.flatten(0, 1)).reshape({surprises.size(0), -1});
  if (const int64_t starts = particles - log_products.size(1); starts > 0) {
    log_products = at::cat({log_products, surprises.new_zeros({surprises.size(0), starts})}, 1);
  }
  const Tensor log_masses =
      LogMasses(log_products.log_softmax(1).flatten(), chunk.cells).view(surprises.sizes());
  // How much likelier each particle's cell has become.
  const Tensor log_gains =
      k_ == 0 ? log_masses + surprises : log_masses + std::log(static_cast<double>(particles) / k_);
  return {.entropies = (log_gains.exp() * (surprises - log_gains)).mean(1) + bias_correction_,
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
    if (std::ranges::max(Rows(shares, 1, chunk.first, chunk.surprises.size(0))) > 0) {
      const Tensor own = chunk.Of(log_ratios).detach().requires_grad_();
      chunk.Of(gradient).copy_(
          torch::autograd::grad({InChunk(chunk, own).entropies}, {own}, {chunk.Of(on_device)})[0]);
    }
    return absl::OkStatus();
  }));
  return gradient;
}

}  // namespace roam
