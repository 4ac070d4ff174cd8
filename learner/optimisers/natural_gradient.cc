#include "learner/optimisers/natural_gradient.h"

#include <memory>
#include <vector>

namespace roam {

absl::StatusOr<LinearMap> DampedFisher(const Model& policy, const NetworkInputs& inputs,
                                       double damping) {
  struct Graphs {
    RowIds rows;
    std::vector<Piece> pieces = {};
    std::vector<Tensor> kl_gradients = {};
  };
  const auto held = std::make_shared<Graphs>(Graphs{.rows = FirstRows(inputs.size())});
  const std::vector<RowSpan> pieces = policy.Pieces(inputs, held->rows);
  held->pieces.resize(pieces.size());
  held->kl_gradients.resize(pieces.size());
  const Compute compute = policy.compute();
  ROAM_RETURN_IF_ERROR(compute.ForEach(std::ssize(pieces), [&](int64_t i) {
    const Piece& piece = held->pieces[i] = policy.Forward(inputs, pieces[i]);
    const auto fixed =
        ActionDistribution::Of(policy.architecture(), policy.parameters(), piece.outputs.detach());
    const Tensor kl = fixed->Kl(*piece.Actions()).sum() / inputs.size();
    held->kl_gradients[i] = piece.Gradient(kl, {}, /*twice=*/true);
    return absl::OkStatus();
  }));
  return [held, compute, damping](const Tensor& vector) -> absl::StatusOr<Tensor> {
    // At unit length, because a converging solver's vectors would underflow in float32.
    const Tensor length = vector.norm().clamp_min(1e-300);
    const Tensor direction = (vector / length).to(at::kFloat);
    const auto term = [&](int64_t i) {
      return held->pieces[i].Gradient(held->kl_gradients[i], direction);
    };
    ROAM_ASSIGN_OR_RETURN(const Tensor product,
                          SumInOrder(std::ssize(held->pieces), term, compute));
    return length * product.to(at::kDouble) + damping * vector;
  };
}

absl::StatusOr<Tensor> ConjugateGradient(const LinearMap& a, const Tensor& b, int iterations) {
  Tensor solution = b.new_zeros(b.sizes());
  Tensor residual = b;
  Tensor direction = b;
  auto squared = b.dot(b).item<double>();
  for (int iteration = 0; iteration < iterations && squared > 0; ++iteration) {
    ROAM_ASSIGN_OR_RETURN(const Tensor product, a(direction));
    const auto curvature = direction.dot(product).item<double>();
    if (curvature <= 0) break;
    solution = solution.add(direction, squared / curvature);
    residual = residual.sub(product, squared / curvature);
    const auto next_squared = residual.dot(residual).item<double>();
    direction = residual.add(direction, next_squared / squared);
    squared = next_squared;
  }
  return solution;
}

}  // namespace roam
