#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/vectorised.h"
#include "core/nn/kernels/dense.h"

namespace roam {
namespace {

// Folding costs about as much as a few rows for every input.
constexpr int64_t kRowsPerInput = 32;
constexpr double kWidestWorthwhile = 0.75;
// Inputs are measured from the corner, so an outlier there would cost all the others their digits.
constexpr double kFarthestCorner = 32;

ROAM_VECTORISED void MeasureColumns(std::span<const float> matrix, size_t width,
                                    float* __restrict lows, float* __restrict highs,
                                    double* __restrict magnitudes) {
  for (size_t start = 0; start < matrix.size(); start += width) {
    for (size_t i = 0; i < width; ++i) {
      const float value = matrix[start + i];
      lows[i] = std::min(lows[i], value);
      highs[i] = std::max(highs[i], value);
      magnitudes[i] += std::abs(value);
    }
  }
}

// Runs a narrower ReLU network that computes the same function on one batch of inputs.
//
// Over the box that holds the inputs, a unit of the first layer is always off, always on, or
// switches. The first kind contributes nothing. The second is affine, so all such units together
// fold into one pass-through unit per input. With few inputs that leaves a small part of the layer,
// and of the product after it, where nearly all the time goes. The algebra is exact.
class FoldedMlpKernel final : public Kernel {
 public:
  explicit FoldedMlpKernel(std::vector<Dense> layers)
      : first_(layers[0]),
        second_(layers[1]),
        end_(layers.back().end()),
        narrow_(std::move(layers)) {}

  // Tells whether folding is worthwhile.
  bool Fold(Values parameters, Values inputs) {
    if (!FindBox(inputs)) return false;
    ClassifyUnits(parameters);
    const int64_t width = kept() + first_.inputs;
    if (static_cast<double>(width) > kWidestWorthwhile * static_cast<double>(first_.outputs)) {
      return false;
    }
    narrow_[0].outputs = narrow_[1].inputs = width;
    for (size_t i = 0; i < narrow_.size(); ++i)
      narrow_[i].offset = i > 0 ? narrow_[i - 1].end() : 0;
    mlp_ = MakeMlpKernel(narrow_, Activation::kRelu);
    return true;
  }

  Tensor Forward(Values parameters, const Tensor& inputs) override {
    affine_ = AffineUnits(parameters);
    folded_ = Narrow(parameters, Product(AsMatrix(affine_), second_.Weight(parameters).t()));
    for (int64_t i = 0; i < first_.inputs; ++i) {
      folded_[(kept() + i) * first_.inputs + i] = 1;
      folded_[narrow_[0].bias() + kept() + i] = -corner_[i];
    }
    return mlp_->Forward(folded_, inputs);
  }

  // The chain rule through the folding in Forward().
  Tensor Backward(Values parameters, const Tensor& grad_outputs, std::span<float> grad_parameters,
                  bool /*to_inputs*/) const override {
    const int64_t inputs = first_.inputs;
    Floats grad_folded(folded_.size());
    mlp_->Backward(folded_, grad_outputs, grad_folded, /*to_inputs=*/false);
    Floats grad_merged((inputs + 1) * second_.outputs);
    ForSharedParameters(
        [&](int64_t wide, int64_t narrow) { grad_parameters[wide] += grad_folded[narrow]; });
    ForMergedParameters(
        [&](int64_t place, int64_t narrow) { grad_merged[place] = grad_folded[narrow]; });
    AddProduct(AsMatrix(grad_merged).t(), AsMatrix(affine_), &grad_parameters[second_.offset]);
    const Tensor product = Product(AsMatrix(grad_merged), second_.Weight(parameters));
    const Values grad_affine = Elements(product);
    for (const int32_t unit : always_on_) {
      const float grad_at_corner = grad_affine[inputs * first_.outputs + unit];
      grad_parameters[first_.bias() + unit] += grad_at_corner;
      for (int64_t i = 0; i < inputs; ++i) {
        grad_parameters[first_.offset + unit * inputs + i] +=
            grad_affine[i * first_.outputs + unit] + grad_at_corner * corner_[i];
      }
    }
    return {};
  }

  // The product rule through the same.
  Tensor Tangent(Values parameters, Values d_parameters,
                 const Tensor& /*d_inputs*/) const override {
    const Tensor d_merged = Product(AsMatrix(affine_), second_.Weight(d_parameters).t());
    AddProduct(AsMatrix(AffineUnits(d_parameters)), second_.Weight(parameters).t(),
               d_merged.data_ptr<float>());
    return mlp_->Tangent(folded_, Narrow(d_parameters, d_merged), {});
  }

 private:
  int64_t kept() const { return std::ssize(switching_); }

  // With a row for each pass-through unit, and one for a constant.
  Matrix AsMatrix(const Floats& values) const {
    const int64_t rows = first_.inputs + 1;
    return {.data = values.data(), .rows = rows, .columns = std::ssize(values) / rows};
  }

  bool FindBox(Values inputs) {
    const int64_t width = first_.inputs;
    const int64_t rows = std::ssize(inputs) / width;
    corner_.assign(inputs.begin(), inputs.begin() + width);
    far_corner_ = corner_;
    std::vector<double> magnitudes(width);
    MeasureColumns(inputs, width, corner_.data(), far_corner_.data(), magnitudes.data());
    for (int64_t axis = 0; axis < width; ++axis) {
      if (std::abs(corner_[axis]) > kFarthestCorner * magnitudes[axis] / static_cast<double>(rows))
        return false;
    }
    return true;
  }

  double AtCorner(Values parameters, int32_t unit) const {
    double value = parameters[first_.bias() + unit];
    for (int64_t i = 0; i < first_.inputs; ++i) {
      value += double{parameters[first_.offset + unit * first_.inputs + i]} * corner_[i];
    }
    return value;
  }

  void ClassifyUnits(Values parameters) {
    for (int32_t unit = 0; unit < first_.outputs; ++unit) {
      double fall = 0;
      double rise = 0;
      for (int64_t i = 0; i < first_.inputs; ++i) {
        const double across = parameters[first_.offset + unit * first_.inputs + i] *
                              (double{far_corner_[i]} - corner_[i]);
        fall += std::min(across, 0.0);
        rise += std::max(across, 0.0);
      }
      const double at_corner = AtCorner(parameters, unit);
      if (at_corner + rise <= 0) continue;
      (at_corner + fall > 0 ? always_on_ : switching_).push_back(unit);
    }
  }

  // [inputs + 1, units]: each always-on unit in terms of the pass-through units and 1; else zero.
  Floats AffineUnits(Values parameters) const {
    Floats affine((first_.inputs + 1) * first_.outputs);
    for (const int32_t unit : always_on_) {
      for (int64_t i = 0; i < first_.inputs; ++i) {
        affine[i * first_.outputs + unit] = parameters[first_.offset + unit * first_.inputs + i];
      }
      affine[first_.inputs * first_.outputs + unit] =
          static_cast<float>(AtCorner(parameters, unit));
    }
    return affine;
  }

  // Calls visit(wide index, narrow index) for each parameter that both networks have.
  template <typename Visit>
  void ForSharedParameters(const Visit& visit) const {
    for (int64_t j = 0; j < kept(); ++j) {
      for (int64_t i = 0; i < first_.inputs; ++i) {
        visit(first_.offset + switching_[j] * first_.inputs + i, j * first_.inputs + i);
      }
      visit(first_.bias() + switching_[j], narrow_[0].bias() + j);
    }
    for (int64_t next = 0; next < second_.outputs; ++next) {
      const int64_t wide = second_.offset + next * second_.inputs;
      const int64_t narrow = narrow_[1].offset + next * narrow_[1].inputs;
      for (int64_t j = 0; j < kept(); ++j) visit(wide + switching_[j], narrow + j);
    }
    for (int64_t i = 0; i < end_ - second_.bias(); ++i) {
      visit(second_.bias() + i, narrow_[1].bias() + i);
    }
  }

  // Calls visit(place, narrow index) for each entry of a matrix [inputs + 1, second layer's units],
  // which holds what the always-on units add to that layer: per pass-through unit, then as a bias.
  template <typename Visit>
  void ForMergedParameters(const Visit& visit) const {
    for (int64_t next = 0; next < second_.outputs; ++next) {
      const int64_t narrow = narrow_[1].offset + next * narrow_[1].inputs + kept();
      for (int64_t i = 0; i < first_.inputs; ++i) visit(i * second_.outputs + next, narrow + i);
      visit(first_.inputs * second_.outputs + next, narrow_[1].bias() + next);
    }
  }

  // The narrow network's parameters, but for the pass-through units, which are constant.
  Floats Narrow(Values parameters, const Tensor& merged) const {
    Floats result(narrow_.back().end());
    ForSharedParameters([&](int64_t wide, int64_t narrow) { result[narrow] = parameters[wide]; });
    ForMergedParameters([&, values = Elements(merged)](int64_t place, int64_t narrow) {
      result[narrow] += values[place];
    });
    return result;
  }

  Dense first_;
  Dense second_;
  int64_t end_;
  std::vector<Dense> narrow_;
  std::vector<float> corner_;  // The inputs' minimum. The pass-through units give input - corner.
  std::vector<float> far_corner_;
  std::vector<int32_t> switching_;
  std::vector<int32_t> always_on_;
  Floats affine_;
  Floats folded_;
  std::unique_ptr<Kernel> mlp_;
};

}  // namespace

std::unique_ptr<Kernel> MakeFoldedMlpKernel(std::span<const ParameterBlock> blocks,
                                            Kernel::Values parameters, const Tensor& inputs) {
  if (inputs.size(0) < kRowsPerInput * (inputs.size(1) + 1)) return nullptr;
  auto kernel = std::make_unique<FoldedMlpKernel>(Dense::Of(blocks));
  return kernel->Fold(parameters, Elements(inputs.contiguous())) ? std::move(kernel) : nullptr;
}

}  // namespace roam
