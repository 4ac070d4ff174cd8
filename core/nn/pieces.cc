#include "core/nn/pieces.h"

#include <algorithm>

#include <torch/csrc/autograd/autograd.h>

namespace roam {
namespace {

constexpr int64_t kActivationsPerGpuPiece = 1 << 25;
constexpr int64_t kCpuSlice = 1 << 15;

}  // namespace

Tensor Piece::Of(const Tensor& per_row) const {
  return index.defined() ? per_row.index_select(0, index)
                         : per_row.narrow(0, rows.front(), std::ssize(rows));
}

std::unique_ptr<ActionDistribution> Piece::Actions() const {
  return ActionDistribution::Of(*architecture, parameters, outputs);
}

Tensor Piece::Gradient(const Tensor& value, const Tensor& grad_value, bool twice) const {
  return torch::autograd::grad({value}, {parameters}, {grad_value}, /*retain_graph=*/true,
                               twice)[0];
}

ChunkLimit PieceLimit(const PolicyArchitecture& architecture, Device device) {
  if (device.cuda()) return ChunkLimit(kActivationsPerGpuPiece);
  // A GRU's rows cost so much more that even a small mini-batch is worth sharing among threads.
  const int64_t rows = architecture.recurrent() ? kRowsPerCpuPiece / 2 : kRowsPerCpuPiece;
  return ChunkLimit(rows * architecture.ActivationsPerStep());
}

absl::StatusOr<Tensor> SumInOrder(int64_t count, const std::function<Tensor(int64_t)>& term,
                                  Compute compute) {
  const bool cuda = compute.device.cuda();
  std::vector<Tensor> sums(cuda ? 1 : std::min(count, kMaxPartialSums));
  ROAM_RETURN_IF_ERROR(compute.ForEach(std::ssize(sums), [&](int64_t first) {
    sums[first] = term(first);
    for (int64_t i = first + std::ssize(sums); i < count; i += std::ssize(sums)) {
      sums[first].add_(term(i));
    }
    return absl::OkStatus();
  }));
  if (sums.size() == 1) return sums[0];
  ROAM_RETURN_IF_ERROR(compute.ForEach(CeilDiv(sums[0].size(0), kCpuSlice), [&](int64_t slice) {
    const auto part = [&](size_t i) {
      return sums[i].slice(0, slice * kCpuSlice, (slice + 1) * kCpuSlice);
    };
    const Tensor total = part(0);
    for (size_t i = 1; i < sums.size(); ++i) total.add_(part(i));
    return absl::OkStatus();
  }));
  return sums[0];
}

}  // namespace roam
