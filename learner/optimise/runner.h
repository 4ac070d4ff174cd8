#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/random.h"
#include "learner/optimise/pass.h"
#include "learner/update/gradient_sum.h"
#include "learner/update/spares.h"

namespace roam {

// Rows of an InputTable. For a recurrent network they are whole episodes, each in its order.
using RowIds = std::vector<int64_t>;
using RowSpan = std::span<const int64_t>;

RowIds FirstRows(int64_t count);

// Runs one network on chosen rows of a table, in pieces whose sizes follow from the shapes alone.
// So the thread count does not change a bit of any result.
//
// Threads: one caller at a time. Callbacks run on the pool's threads.
class Runner {
 public:
  // Given a row's outputs, fills `by_outputs` and adds to the derivative by the action head's own
  // parameters.
  using Objective = std::function<void(int64_t row, std::span<const float> outputs,
                                       std::span<float> by_outputs, std::span<double> by_head)>;

  // `table` must outlive it.
  Runner(PolicyArchitecture architecture, const InputTable& table, Compute compute);

  // A row for each of the table's, zero unless it was chosen.
  absl::StatusOr<Floats> Outputs(std::span<const float> parameters, RowSpan rows);

  // Of the objective's sum over the rows. Valid until the next call.
  absl::StatusOr<std::span<const float>> Gradient(std::span<const float> parameters, RowSpan rows,
                                                  const Objective& objective);

  // Keeps the rows' activations for Curvature(). Both arguments must stay valid for that.
  absl::Status Hold(std::span<const float> parameters, RowSpan rows);

  // As Gradient(), but `by_outputs` comes filled with the outputs' derivative along `direction`.
  absl::StatusOr<std::span<const float>> Curvature(std::span<const float> direction,
                                                   const Objective& product);

  // The rows, or their episodes, in a random order.
  RowIds Shuffled(RowSpan rows, Rng& rng) const;

  // Up to `parts` runs of nearly equal length, none empty.
  std::vector<RowSpan> Cut(RowSpan rows, int64_t parts) const;

 private:
  struct Piece {
    std::unique_ptr<Pass> pass;
    RowSpan rows = {};
    InputTable inputs = {};
    std::span<const float> outputs = {};
    Floats by_outputs = {};
  };

  std::unique_ptr<Piece> NewPiece() const;
  std::vector<RowSpan> Pieces(RowSpan rows) const;
  absl::Status Forward(std::span<const float> parameters, RowSpan rows, Piece& piece) const;
  absl::Status Backward(const Objective& objective, Piece& piece, std::span<float> sum) const;
  bool MayStartAt(int64_t row) const {
    return !architecture_.recurrent() || table_.fresh[row] != 0;
  }

  PolicyArchitecture architecture_;
  const InputTable& table_;
  Compute compute_;
  int64_t rows_per_piece_;
  GradientSum gradient_;
  Spares<Piece> spares_;
  std::vector<std::unique_ptr<Piece>> held_;
};

}  // namespace roam
