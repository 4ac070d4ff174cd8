#include "learner/optimise/runner.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/base/status.h"

namespace roam {
namespace {

constexpr int64_t kLargeNetwork = 50'000;
constexpr int64_t kActivationsPerGpuPiece = 1 << 25;

// Every piece ends in a pass over all the parameters, which a large network must share among more
// rows. A small one gains more from pieces that stay in the cache.
int64_t RowsPerPiece(const PolicyArchitecture& architecture, const Compute& compute) {
  if (compute.tensors && compute.tensors->cuda()) {
    return std::max<int64_t>(1, kActivationsPerGpuPiece / architecture.ActivationsPerStep());
  }
  return architecture.ParameterCount() < kLargeNetwork ? 512 : 1024;
}

}  // namespace

RowIds FirstRows(int64_t count) {
  RowIds rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

Runner::Runner(PolicyArchitecture architecture, const InputTable& table, Compute compute)
    : architecture_(std::move(architecture)),
      table_(table),
      compute_(compute),
      rows_per_piece_(RowsPerPiece(architecture_, compute)),
      gradient_(architecture_.ParameterCount()) {}

absl::StatusOr<Floats> Runner::Outputs(std::span<const float> parameters, RowSpan rows) {
  const int width = architecture_.outputs;
  Floats outputs(table_.steps() * width);
  const std::vector<RowSpan> pieces = Pieces(rows);
  ROAM_RETURN_IF_ERROR(compute_.pool->ForEach(std::ssize(pieces), [&](int64_t index) {
    return spares_.With([&] { return NewPiece(); },
                        [&](Piece& piece) {
                          ROAM_RETURN_IF_ERROR(Forward(parameters, pieces[index], piece));
                          for (int64_t i = 0; i < std::ssize(piece.rows); ++i) {
                            std::ranges::copy(Rows(piece.outputs, width, i),
                                              Rows(outputs, width, piece.rows[i]).begin());
                          }
                          return absl::OkStatus();
                        });
  }));
  return outputs;
}

absl::StatusOr<std::span<const float>> Runner::Gradient(std::span<const float> parameters,
                                                        RowSpan rows, const Objective& objective) {
  const std::vector<RowSpan> pieces = Pieces(rows);
  const auto add_piece = [&](int64_t index, std::span<float> sum) {
    return spares_.With([&] { return NewPiece(); },
                        [&](Piece& piece) {
                          ROAM_RETURN_IF_ERROR(Forward(parameters, pieces[index], piece));
                          piece.by_outputs.resize(piece.outputs.size());
                          return Backward(objective, piece, sum);
                        });
  };
  ROAM_RETURN_IF_ERROR(gradient_.Compute(std::ssize(pieces), add_piece, *compute_.pool));
  return gradient_.total();
}

absl::Status Runner::Hold(std::span<const float> parameters, RowSpan rows) {
  const std::vector<RowSpan> pieces = Pieces(rows);
  held_.resize(pieces.size());
  return compute_.pool->ForEach(std::ssize(pieces), [&](int64_t index) {
    held_[index] = NewPiece();
    return Forward(parameters, pieces[index], *held_[index]);
  });
}

absl::StatusOr<std::span<const float>> Runner::Curvature(std::span<const float> direction,
                                                         const Objective& product) {
  const auto add_piece = [&](int64_t index, std::span<float> sum) {
    Piece& piece = *held_[index];
    ROAM_RETURN_IF_ERROR(piece.pass->Tangent(direction, piece.by_outputs));
    return Backward(product, piece, sum);
  };
  ROAM_RETURN_IF_ERROR(gradient_.Compute(std::ssize(held_), add_piece, *compute_.pool));
  return gradient_.total();
}

RowIds Runner::Shuffled(RowSpan rows, Rng& rng) const {
  RowIds starts;
  starts.reserve(rows.size());
  for (int64_t i = 0; i < std::ssize(rows); ++i) {
    if (MayStartAt(rows[i])) starts.push_back(i);
  }
  for (int64_t i = std::ssize(starts); i > 1; --i) std::swap(starts[i - 1], starts[rng.Below(i)]);
  RowIds shuffled;
  shuffled.reserve(rows.size());
  for (const int64_t start : starts) {
    shuffled.push_back(rows[start]);
    for (int64_t i = start + 1; i < std::ssize(rows) && !MayStartAt(rows[i]); ++i) {
      shuffled.push_back(rows[i]);
    }
  }
  return shuffled;
}

std::vector<RowSpan> Runner::Cut(RowSpan rows, int64_t parts) const {
  std::vector<RowSpan> runs;
  for (; !rows.empty(); --parts) {
    int64_t size = CeilDiv(std::ssize(rows), parts);
    while (size < std::ssize(rows) && !MayStartAt(rows[size])) ++size;
    runs.push_back(rows.first(size));
    rows = rows.subspan(size);
  }
  return runs;
}

std::vector<RowSpan> Runner::Pieces(RowSpan rows) const {
  return Cut(rows, CeilDiv(std::ssize(rows), rows_per_piece_));
}

std::unique_ptr<Runner::Piece> Runner::NewPiece() const {
  return std::make_unique<Piece>(
      Piece{.pass = compute_.tensors ? MakeTensorPass(architecture_, *compute_.tensors)
                                     : MakeHostPass(architecture_)});
}

absl::Status Runner::Forward(std::span<const float> parameters, RowSpan rows, Piece& piece) const {
  piece.rows = rows;
  piece.inputs.Resize(std::ssize(rows), table_.width);
  for (int64_t i = 0; i < std::ssize(rows); ++i) {
    std::ranges::copy(Rows(table_.rows, table_.width, rows[i]),
                      Rows(piece.inputs.rows, table_.width, i).begin());
    if (architecture_.recurrent()) piece.inputs.fresh[i] = table_.fresh[rows[i]];
  }
  ROAM_ASSIGN_OR_RETURN(piece.outputs, piece.pass->Forward(parameters, piece.inputs.view()));
  return absl::OkStatus();
}

absl::Status Runner::Backward(const Objective& objective, Piece& piece,
                              std::span<float> sum) const {
  const int width = architecture_.outputs;
  std::vector<double> by_head(architecture_.gaussian() ? width : 0);
  for (int64_t i = 0; i < std::ssize(piece.rows); ++i) {
    objective(piece.rows[i], Rows(piece.outputs, width, i), Rows(piece.by_outputs, width, i),
              by_head);
  }
  const std::span<float> of_head = sum.last(by_head.size());
  for (size_t i = 0; i < by_head.size(); ++i) of_head[i] += static_cast<float>(by_head[i]);
  return piece.pass->Backward(piece.by_outputs, sum);
}

}  // namespace roam
