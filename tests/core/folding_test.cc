#include "core/nn/folding.h"

#include "core/base/random.h"
#include "tests/support/matchers.h"

namespace roam {
namespace {

Floats Uniform(int64_t size, double low, double high) {
  Rng rng(2);
  Floats values(size);
  for (float& value : values) value = static_cast<float>(rng.Uniform(low, high));
  return values;
}

TEST(FoldedMlp, GivesTheOutputsAndGradientOfTheWholeNetwork) {
  constexpr int64_t kRows = 200;
  FoldedMlp folded;
  for (const PolicyArchitecture& architecture :
       {PolicyArchitecture{.observation_width = 2, .hidden = {60, 20}, .outputs = 2},
        PolicyArchitecture{.observation_width = 3, .hidden = {90, 7, 9}, .outputs = 1}}) {
    const Floats parameters = InitialWeights(architecture, 0, 1).parameters;
    const Mlp whole(architecture.Layout(), Activation::kRelu);
    const Floats by_result = Uniform(kRows * architecture.outputs, -0.1, 0.1);
    for (const auto& [low, high] : {std::pair(-1.0, 1.0), {4.0, 5.0}, {0.3, 0.3}}) {
      const Floats inputs = Uniform(kRows * architecture.observation_width, low, high);
      Mlp::Activations expected;
      Floats expected_gradient(parameters.size(), 1);
      Must(whole.Forward(parameters, inputs, expected));
      Must(whole.Backward(parameters, expected, by_result, expected_gradient));

      ASSERT_TRUE(Must(folded.Fold(architecture, parameters, inputs)));
      Mlp::Activations actual;
      Floats gradient(parameters.size(), 1);
      Must(folded.Forward(inputs, actual));
      Must(folded.Backward(actual, by_result, gradient));
      EXPECT_LT(actual[1].size(), expected[1].size());
      EXPECT_THAT(actual.back(), Pointwise(FloatNear(1e-5F), expected.back()));
      EXPECT_THAT(gradient, Pointwise(FloatNear(1e-5F), expected_gradient));
    }
  }
}

TEST(FoldedMlp, DeclinesWhereItWouldBeWrongOrSaveNothing) {
  const auto folds = [](const PolicyArchitecture& architecture, int64_t rows, double spread) {
    return Must(FoldedMlp().Fold(architecture, InitialWeights(architecture, 0, 1).parameters,
                                 Uniform(2 * rows, -spread, spread)));
  };
  PolicyArchitecture architecture{.observation_width = 2, .hidden = {60, 20}, .outputs = 2};
  EXPECT_TRUE(folds(architecture, 200, 1));
  EXPECT_FALSE(folds(architecture, 200, 100));
  EXPECT_FALSE(folds(architecture, 10, 1));
  Floats with_outlier = Uniform(400, -0.01, 0.01);
  with_outlier[0] = -1;
  EXPECT_FALSE(Must(
      FoldedMlp().Fold(architecture, InitialWeights(architecture, 0, 1).parameters, with_outlier)));
  architecture.activation = Activation::kTanh;
  EXPECT_FALSE(folds(architecture, 200, 1));
}

}  // namespace
}  // namespace roam
