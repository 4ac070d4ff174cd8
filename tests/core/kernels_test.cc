// Holds the CPU's kernels to the layers' definitions under plain autograd.

#include <torch/csrc/autograd/autograd.h>

#include "core/nn/kernels/kernel.h"
#include "core/nn/model.h"
#include "tests/support/matchers.h"
#include "tests/support/tensors.h"

namespace roam {
namespace {

struct KernelCase {
  std::string name;
  PolicyArchitecture architecture;
  double low = -1;
  double high = 1;
};

bool Folds(const PolicyArchitecture& architecture, const Tensor& inputs) {
  const std::vector<ParameterBlock> layout = architecture.Layout();
  return MakeFoldedMlpKernel(std::span(layout).first(layout.size() - 1),
                             InitialWeights(architecture, 0, 1).parameters, inputs) != nullptr;
}

class KernelTest : public testing::TestWithParam<KernelCase> {
 protected:
  static constexpr int64_t kRows = 200;

  KernelTest() {
    for (const int row : {0, 7, 8, 150}) starts_[row] = 1;
  }

  Tensor Outputs(bool kernels, const Tensor& inputs) const {
    return Network(architecture_, kernels).Forward(parameters_, inputs, {.starts = starts_});
  }

  template <typename Result>
  void ExpectSame(const Result& result, double tolerance = 1e-5) const {
    const std::vector<double> expected = Numbers(result(false));
    EXPECT_THAT(Numbers(result(true)), Pointwise(DoubleNear(tolerance), expected));
    EXPECT_THAT(expected, Not(Each(DoubleNear(0, 100 * tolerance))));
  }

  const PolicyArchitecture& architecture_ = GetParam().architecture;
  Tensor parameters_ =
      Upload(InitialWeights(architecture_, 0, 1).parameters, {architecture_.ParameterCount()})
          .requires_grad_();
  Tensor inputs_ =
      UniformTensor({kRows, architecture_.InputWidth()}, GetParam().low, GetParam().high);
  Tensor grad_outputs_ = UniformTensor({kRows, architecture_.outputs}, -0.1, 0.1, 3);
  std::vector<uint8_t> starts_ = std::vector<uint8_t>(kRows);
};

TEST_P(KernelTest, GivesTheSameOutputs) {
  EXPECT_TRUE(!GetParam().name.starts_with("Folded") || Folds(architecture_, inputs_));
  ExpectSame([&](bool kernels) { return Outputs(kernels, inputs_); });
}

TEST_P(KernelTest, GivesTheSameGradientByTheParameters) {
  ExpectSame([&](bool kernels) {
    return torch::autograd::grad({Outputs(kernels, inputs_)}, {parameters_}, {grad_outputs_})[0];
  });
}

TEST_P(KernelTest, GivesTheSameGradientByTheInputs) {
  inputs_.requires_grad_();
  ExpectSame([&](bool kernels) {
    return torch::autograd::grad({Outputs(kernels, inputs_)}, {inputs_}, {grad_outputs_})[0];
  });
}

TEST_P(KernelTest, GivesTheSameCurvatureWhereTheLossIsStationary) {
  const Tensor direction = UniformTensor(parameters_.sizes(), -0.1, 0.1, 4);
  ExpectSame([&](bool kernels) {
    const Tensor outputs = Outputs(kernels, inputs_);
    const Tensor loss = (outputs - outputs.detach()).square().mean();
    const Tensor gradient = torch::autograd::grad({loss}, {parameters_}, {}, true, true)[0];
    return torch::autograd::grad({gradient}, {parameters_}, {direction})[0];
  });
}

TEST_P(KernelTest, RefusesASecondDerivativeElsewhere) {
  const Tensor loss = Outputs(true, inputs_).square().mean();
  EXPECT_THAT([&] { torch::autograd::grad({loss}, {parameters_}, {}, true, true); },
              testing::ThrowsMessage<c10::Error>(HasSubstr("no second derivative")));
}

std::vector<KernelCase> KernelCases() {
  const PolicyArchitecture wide{.observation_width = 2, .hidden = {60, 20}, .outputs = 2};
  const PolicyArchitecture deep{.observation_width = 3, .hidden = {90, 7, 9}, .outputs = 1};
  const ConvolutionPlan convolution{
      .image = {.height = 7, .width = 8, .channels = 2},
      .stages = {{.filters = 3, .kernel = 2, .pool = 2}, {.filters = 4, .kernel = 1, .stride = 2}}};
  const MemoryPlan gru{.kind = MemoryKind::kGru, .units = 5};
  return {
      {"Linear", {.observation_width = 9, .outputs = 2}},
      {"Relu", {.observation_width = 12, .hidden = {9, 6}, .outputs = 2}},
      {"Tanh",
       {.observation_width = 3, .hidden = {9, 6}, .activation = Activation::kTanh, .outputs = 2}},
      {"Folded", wide},
      {"FoldedAway", wide, 4, 5},
      {"FoldedAtAPoint", wide, 0.3, 0.3},
      {"FoldedDeep", deep},
      {"FoldedDeepAway", deep, 4, 5},
      {"Gru", {.observation_width = 3, .hidden = {6}, .outputs = 2, .memory = gru}},
      {"Convolution",
       {.observation_width = 7 * 8 * 2, .convolution = convolution, .hidden = {5}, .outputs = 3}},
      {"ConvolutionGruAndContext",
       {.observation_width = 7 * 8 * 2,
        .convolution = convolution,
        .hidden = {5},
        .outputs = 3,
        .memory = gru,
        .context_width = 2}}};
}

INSTANTIATE_TEST_SUITE_P(All, KernelTest, testing::ValuesIn(KernelCases()), ByName());

TEST(Folding, DeclinesWhereItWouldBeWrongOrSaveNothing) {
  const PolicyArchitecture architecture{.observation_width = 2, .hidden = {60, 20}, .outputs = 2};
  EXPECT_TRUE(Folds(architecture, UniformTensor({200, 2}, -1, 1)));
  EXPECT_FALSE(Folds(architecture, UniformTensor({200, 2}, -100, 100)));
  EXPECT_FALSE(Folds(architecture, UniformTensor({10, 2}, -1, 1)));
  const Tensor with_outlier = UniformTensor({200, 2}, -0.01, 0.01);
  Elements(with_outlier)[0] = -1;
  EXPECT_FALSE(Folds(architecture, with_outlier));
}

TEST(Adam, TakesTheStepsOfItsDefinition) {
  const Tensor parameter = TensorOf({1}, 1);
  Adam adam(parameter);
  adam.Step(TensorOf({-4}, 1), 0.1, parameter);
  EXPECT_FLOAT_EQ(parameter.item<float>(), 1.1);
  adam.Step(TensorOf({2}, 1), 0.1, parameter);
  EXPECT_FLOAT_EQ(parameter.item<float>(),
                  1.1 + 0.1 * (0.16 / 0.19) / std::sqrt(0.019984 / 0.001999));
}

TEST(Model, CutsALongGradientToItsLimitAndLeavesAShortOne) {
  for (const auto& [limit, length] : {std::pair(0.0, 5.0), {10.0, 5.0}, {2.0, 2.0}}) {
    Model model(InitialWeights({.observation_width = 1, .outputs = 1}, 0, 1), Compute());
    model.Step(TensorOf({3, 0, -4}, 3).flatten(), 0.1, limit);
    EXPECT_THAT(Numbers(model.adam().mean / (1 - Adam::kBeta1)),
                Pointwise(DoubleNear(1e-5), {0.6 * length, 0.0, -0.8 * length}));
  }
}

}  // namespace
}  // namespace roam
