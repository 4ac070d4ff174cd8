#include "core/nn/pieces.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include <ATen/EmptyTensor.h>
#include <torch/csrc/autograd/autograd.h>

namespace roam {
namespace {

constexpr int64_t kActivationsPerGpuPiece = 1 << 25;
constexpr int64_t kCpuSlice = 1 << 15;

// On rows this short, index_select() spends most of its time on other things than copying.
Tensor CopyRows(const Tensor& per_row, RowSpan rows) {
  at::DimVector shape(per_row.sizes());
  const int64_t count = std::exchange(shape[0], std::ssize(rows));
  TORCH_CHECK_INDEX(std::ranges::max(rows) < count, "a row is out of range");
  Tensor copy = at::detail::empty_cpu(shape, per_row.scalar_type());
  const size_t bytes = per_row.nbytes() / count;
  const auto* from = static_cast<const std::byte*>(per_row.const_data_ptr());
  auto* to = static_cast<std::byte*>(copy.mutable_data_ptr());
  for (const int64_t row : rows) to = std::copy_n(from + row * bytes, bytes, to);
  return copy;
}

}  // namespace

Tensor Piece::Of(const Tensor& per_row) const {
  if (!index.defined()) return per_row.narrow(0, rows.front(), std::ssize(rows));
  const bool plain = per_row.is_cpu() && per_row.is_contiguous() && !per_row.requires_grad();
  return plain ? CopyRows(per_row, rows) : per_row.index_select(0, index);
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
