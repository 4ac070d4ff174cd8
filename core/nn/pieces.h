#pragma once

#include <functional>
#include <memory>

#include "core/nn/compute/chunk_limit.h"
#include "core/nn/distribution.h"
#include "core/nn/inputs.h"

// A batch goes through a network in pieces, whose sizes follow from the shapes alone and whose
// gradients add up in a fixed order. So the thread count does not change a bit of any result.

namespace roam {

// Some rows after their forward pass, as a loss sees them.
struct Piece {
  // This piece's rows of a tensor that has one for each row of the inputs.
  Tensor Of(const Tensor& per_row) const;

  // What the outputs mean, if the network is a policy.
  std::unique_ptr<ActionDistribution> Actions() const;

  // The gradient by the parameters of `value`, weighted by `grad_value` unless it is one number.
  // With `twice`, that can be differentiated in turn. The graph stays for further calls.
  Tensor Gradient(const Tensor& value, const Tensor& grad_value = {}, bool twice = false) const;

  const PolicyArchitecture* architecture = nullptr;
  RowSpan rows;
  Tensor index = {};  // The same on the device, unless the rows are consecutive.
  Tensor parameters = {};
  Tensor outputs = {};
};

// On a piece's activations, until the device runs out of memory.
ChunkLimit PieceLimit(const PolicyArchitecture& architecture, Device device);

// term(0) + ... + term(count - 1), which are vectors that it may overwrite.
absl::StatusOr<Tensor> SumInOrder(int64_t count, const std::function<Tensor(int64_t)>& term,
                                  Compute compute);

}  // namespace roam
