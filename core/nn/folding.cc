#include "core/nn/folding.h"

#include <algorithm>
#include <cmath>

#include <ATen/ops/addmm.h>
#include <ATen/ops/mm.h>
#include <c10/core/InferenceMode.h>

#include "core/base/status.h"
#include "core/nn/threading.h"
#include "core/nn/torch_interop.h"

namespace roam {
namespace {

// Folding costs about as much as a few rows for every input.
constexpr int64_t kRowsPerInput = 32;
constexpr double kWidestWorthwhile = 0.75;
// Inputs are measured from the corner, so an outlier there would cost all the others their digits.
constexpr double kFarthestCorner = 32;

// The first blocks of a layout.
enum Block : uint8_t { kWeight, kBias, kNextWeight, kNextBias };

template <typename Vector>
auto Of(Vector& values, const ParameterBlock& block) {
  return std::span(values).subspan(block.offset, block.size);
}

}  // namespace

absl::StatusOr<bool> FoldedMlp::Fold(const PolicyArchitecture& architecture,
                                     std::span<const float> parameters,
                                     std::span<const float> inputs) {
  inputs_ = architecture.InputWidth();
  if (architecture.activation != Activation::kRelu || architecture.hidden.size() < 2 ||
      std::ssize(inputs) / inputs_ < kRowsPerInput * (inputs_ + 1)) {
    return false;
  }
  original_ = parameters;
  wide_ = architecture.Layout();
  units_ = architecture.hidden[0];
  next_units_ = architecture.hidden[1];
  if (!FindBox(inputs)) return false;
  ClassifyUnits();

  PolicyArchitecture narrower = architecture;
  narrower.hidden[0] = static_cast<int>(std::ssize(switching_) + inputs_);
  if (narrower.hidden[0] > kWidestWorthwhile * architecture.hidden[0]) return false;
  narrow_ = narrower.Layout();
  return Catching("LibTorch", [&]() -> absl::StatusOr<bool> {
    ComputeOnThisThreadOnly();
    const c10::InferenceMode no_autograd;
    BuildParameters();
    return true;
  });
}

bool FoldedMlp::FindBox(std::span<const float> inputs) {
  corner_.resize(inputs_);
  far_corner_.resize(inputs_);
  for (int64_t axis = 0; axis < inputs_; ++axis) {
    float low = inputs[axis];
    float high = low;
    double magnitudes = 0;
    for (int64_t i = axis; i < std::ssize(inputs); i += inputs_) {
      low = std::min(low, inputs[i]);
      high = std::max(high, inputs[i]);
      magnitudes += std::abs(inputs[i]);
    }
    const int64_t rows = std::ssize(inputs) / inputs_;
    if (std::abs(low) > kFarthestCorner * magnitudes / static_cast<double>(rows)) return false;
    corner_[axis] = low;
    far_corner_[axis] = high;
  }
  return true;
}

void FoldedMlp::ClassifyUnits() {
  switching_.clear();
  always_on_.clear();
  affine_.assign((inputs_ + 1) * units_, 0);
  for (int32_t unit = 0; unit < units_; ++unit) {
    const float* weights = &original_[wide_[kWeight].offset + unit * inputs_];
    double at_corner = original_[wide_[kBias].offset + unit];
    double fall = 0;
    double rise = 0;
    for (int64_t i = 0; i < inputs_; ++i) {
      at_corner += double{weights[i]} * corner_[i];
      const double across = weights[i] * (double{far_corner_[i]} - corner_[i]);
      fall += std::min(across, 0.0);
      rise += std::max(across, 0.0);
    }
    if (at_corner + rise <= 0) continue;
    if (at_corner + fall > 0) {
      always_on_.push_back(unit);
      SetAffine(original_, unit, affine_);
    } else {
      switching_.push_back(unit);
    }
  }
}

void FoldedMlp::SetAffine(std::span<const float> wide, int32_t unit, Floats& affine) const {
  const float* weights = &wide[wide_[kWeight].offset + unit * inputs_];
  double at_corner = wide[wide_[kBias].offset + unit];
  for (int64_t i = 0; i < inputs_; ++i) {
    affine[i * units_ + unit] = weights[i];
    at_corner += double{weights[i]} * corner_[i];
  }
  affine[inputs_ * units_ + unit] = static_cast<float>(at_corner);
}

void FoldedMlp::Merge(const Floats& affine, std::span<const float> wide, bool add) {
  merged_.resize((inputs_ + 1) * next_units_);
  at::Tensor merged = Borrow(merged_.data(), {inputs_ + 1, next_units_});
  const at::Tensor left = Borrow(affine.data(), {inputs_ + 1, units_});
  const at::Tensor right = Borrow(Of(wide, wide_[kNextWeight]).data(), {next_units_, units_}).t();
  if (add) {
    merged.addmm_(left, right);
  } else {
    at::mm_out(merged, left, right);
  }
}

// All but the pass-through units, which are constant.
void FoldedMlp::Narrow(std::span<const float> wide, Floats& narrow) const {
  const int64_t kept = std::ssize(switching_);
  narrow.assign(narrow_[kNextBias].offset, 0);
  const auto rest = wide.subspan(wide_[kNextBias].offset);
  narrow.insert(narrow.end(), rest.begin(), rest.end());
  for (int64_t j = 0; j < kept; ++j) {
    std::copy_n(&wide[wide_[kWeight].offset + switching_[j] * inputs_], inputs_,
                &narrow[narrow_[kWeight].offset + j * inputs_]);
    narrow[narrow_[kBias].offset + j] = wide[wide_[kBias].offset + switching_[j]];
  }
  for (int64_t next = 0; next < next_units_; ++next) {
    const float* from = &wide[wide_[kNextWeight].offset + next * units_];
    float* to = &narrow[narrow_[kNextWeight].offset + next * (kept + inputs_)];
    for (int64_t j = 0; j < kept; ++j) to[j] = from[switching_[j]];
    for (int64_t i = 0; i < inputs_; ++i) to[kept + i] = merged_[i * next_units_ + next];
    narrow[narrow_[kNextBias].offset + next] += merged_[inputs_ * next_units_ + next];
  }
}

void FoldedMlp::BuildParameters() {
  Merge(affine_, original_, /*add=*/false);
  Narrow(original_, parameters_);
  for (int64_t i = 0; i < inputs_; ++i) {
    const int64_t unit = std::ssize(switching_) + i;
    Of(parameters_, narrow_[kWeight])[unit * inputs_ + i] = 1;
    Of(parameters_, narrow_[kBias])[unit] = -corner_[i];
  }
}

absl::Status FoldedMlp::Forward(std::span<const float> inputs,
                                Mlp::Activations& activations) const {
  return Mlp(narrow_, Activation::kRelu).Forward(parameters_, inputs, activations);
}

absl::Status FoldedMlp::Backward(const Mlp::Activations& activations,
                                 std::span<const float> by_result, std::span<float> gradient) {
  gradient_.assign(parameters_.size(), 0);
  ROAM_RETURN_IF_ERROR(
      Mlp(narrow_, Activation::kRelu).Backward(parameters_, activations, by_result, gradient_));
  return Catching("LibTorch", [&] {
    const c10::InferenceMode no_autograd;
    AddUnfolded(gradient);
    return absl::OkStatus();
  });
}

// The product rule through BuildParameters().
absl::Status FoldedMlp::Tangent(const Mlp::Activations& activations,
                                std::span<const float> direction, Floats& of_result) {
  Floats of_affine(affine_.size());
  for (const int32_t unit : always_on_) SetAffine(direction, unit, of_affine);
  ROAM_RETURN_IF_ERROR(Catching("LibTorch", [&] {
    const c10::InferenceMode no_autograd;
    Merge(affine_, direction, /*add=*/false);
    Merge(of_affine, original_, /*add=*/true);
    return absl::OkStatus();
  }));
  Narrow(direction, gradient_);
  return Mlp(narrow_, Activation::kRelu)
      .Tangent(parameters_, activations, gradient_, {}, of_result);
}

// The chain rule through BuildParameters().
void FoldedMlp::AddUnfolded(std::span<float> gradient) {
  const int64_t kept = std::ssize(switching_);
  const auto rest = gradient.subspan(wide_[kNextBias].offset);
  std::transform(rest.begin(), rest.end(), &gradient_[narrow_[kNextBias].offset], rest.begin(),
                 std::plus());

  const auto by_next = Of(gradient, wide_[kNextWeight]);
  for (int64_t next = 0; next < next_units_; ++next) {
    const float* from = &gradient_[narrow_[kNextWeight].offset + next * (kept + inputs_)];
    float* to = &by_next[next * units_];
    for (int64_t j = 0; j < kept; ++j) to[switching_[j]] += from[j];
    for (int64_t i = 0; i < inputs_; ++i) merged_[i * next_units_ + next] = from[kept + i];
    merged_[inputs_ * next_units_ + next] = gradient_[narrow_[kNextBias].offset + next];
  }
  const at::Tensor by_merged = Borrow(merged_.data(), {inputs_ + 1, next_units_});
  Borrow(by_next.data(), {next_units_, units_})
      .addmm_(by_merged.t(), Borrow(affine_.data(), {inputs_ + 1, units_}));
  const at::Tensor product =
      by_merged.mm(Borrow(Of(original_, wide_[kNextWeight]).data(), {next_units_, units_}));
  const float* by_affine = product.const_data_ptr<float>();

  const auto by_weight = Of(gradient, wide_[kWeight]);
  const auto by_bias = Of(gradient, wide_[kBias]);
  for (const int32_t unit : always_on_) {
    const float by_value_at_corner = by_affine[inputs_ * units_ + unit];
    by_bias[unit] += by_value_at_corner;
    for (int64_t i = 0; i < inputs_; ++i) {
      by_weight[unit * inputs_ + i] +=
          by_affine[i * units_ + unit] + by_value_at_corner * corner_[i];
    }
  }
  for (int64_t j = 0; j < kept; ++j) {
    by_bias[switching_[j]] += gradient_[narrow_[kBias].offset + j];
    for (int64_t i = 0; i < inputs_; ++i) {
      by_weight[switching_[j] * inputs_ + i] +=
          gradient_[narrow_[kWeight].offset + j * inputs_ + i];
    }
  }
}

}  // namespace roam
