// The conformance suite of the policy seam.

#include "core/nn/policy.h"

#include <cmath>
#include <numeric>

#include "core/base/policy/policy_file.h"
#include "tests/support/matchers.h"
#include "tests/support/scoring.h"

namespace roam {
namespace {

struct PolicyCase {
  std::string name;
  PolicyArchitecture architecture;
};

class PolicyConformance : public testing::TestWithParam<PolicyCase> {
 protected:
  static constexpr int kSteps = 12;

  PolicyConformance() {
    Rng rng(3);
    const int choices = architecture_.observation_choices;
    for (float& value : observations_)
      value = static_cast<float>(choices > 0 ? std::floor(rng.Uniform(0, choices)) : rng.Normal());
    actions_ = Act(observations_, kSteps);
  }

  std::vector<float> Act(const std::vector<float>& observations, int slots) const {
    std::vector<Rng> noise(slots);
    for (int slot = 0; slot < slots; ++slot) noise[slot] = Rng(slot);
    std::vector<float> actions(int64_t{slots} * architecture_.action_width());
    Must(policy_->StartSession(slots, {})->Act(observations, noise, actions));
    return actions;
  }

  Trajectories Steps() const {
    return StepsOf(architecture_, trajectories_, observations_, actions_);
  }

  std::vector<double> LogProbs() const { return Must(LogProbsOf(weights_, Steps())); }

  // Of the sum of the log-probabilities, each times its coefficient.
  std::vector<float> Gradient(const std::vector<double>& coefficients) const {
    ThreadPool pool(1);
    const Compute compute{.pool = &pool};
    const Trajectories steps = Steps();
    const std::vector<Segment> segments = WholeTrajectories(steps);
    const RowIds rows = FirstRows(steps.steps());
    const Model model(weights_, compute);
    const Piece piece =
        model.Forward(Must(EncodeSteps(weights_, {}, steps, segments, compute)), rows);
    return Download<std::vector<float>>(
        piece.Gradient(piece.Actions()->LogProb(ActionsOf(steps, segments, {})),
                       Upload(coefficients, {steps.steps()})));
  }

  const PolicyArchitecture& architecture_ = GetParam().architecture;
  PolicyWeights weights_ = InitialWeights(architecture_, -0.5, 1);
  std::unique_ptr<Policy> policy_ = Must(MakePolicy(weights_));
  std::vector<float> observations_ =
      std::vector<float>(int64_t{kSteps} * architecture_.observation_width);
  std::vector<float> actions_;
  int trajectories_ = 3;
};

TEST_P(PolicyConformance, GradientMatchesFiniteDifferences) {
  std::vector<double> coefficients(kSteps);
  for (int t = 0; t < kSteps; ++t) coefficients[t] = std::sin(t + 1);
  const std::vector<float> gradient = Gradient(coefficients);

  Floats& parameters = weights_.parameters;
  const auto objective = [&](size_t i, float shift) {
    const float original = std::exchange(parameters[i], parameters[i] + shift);
    const std::vector<double> log_probs = LogProbs();
    parameters[i] = original;
    return std::inner_product(log_probs.begin(), log_probs.end(), coefficients.begin(), 0.0);
  };
  constexpr float kShift = 5e-4F;
  for (size_t i = 0; i < parameters.size(); ++i) {
    EXPECT_NEAR(gradient[i], (objective(i, kShift) - objective(i, -kShift)) / (2 * kShift), 5e-3)
        << "parameter " << i;
  }
}

// The score function has mean zero only if actions follow the density that LogProbs() states.
TEST_P(PolicyConformance, SamplesFromTheDistributionThatItScores) {
  constexpr int kSamples = 40'000;
  observations_.assign(int64_t{kSamples} * architecture_.observation_width, 0.5F);
  trajectories_ = kSamples;
  actions_ = Act(observations_, kSamples);
  EXPECT_THAT(Gradient(std::vector(kSamples, 1.0 / kSamples)), Each(FloatNear(0, 0.04F)));
}

TEST_P(PolicyConformance, ProbabilitiesSumToOne) {
  const bool gaussian = architecture_.gaussian();
  const int side = gaussian ? 60 : architecture_.outputs;
  const double spacing = gaussian ? 0.25 : 1;
  const int width = architecture_.action_width();
  const int count = static_cast<int>(std::pow(side, width));
  observations_.assign(int64_t{count} * architecture_.observation_width, 0.5F);
  trajectories_ = count;
  actions_.clear();
  for (int point = 0; point < count; ++point) {
    for (int axis = 0, rest = point; axis < width; ++axis, rest /= side) {
      actions_.push_back(static_cast<float>(rest % side * spacing - (gaussian ? 7.5 : 0)));
    }
  }
  double total = 0;
  for (const double log_prob : LogProbs()) total += std::exp(log_prob) * std::pow(spacing, width);
  EXPECT_NEAR(total, 1, 1e-6);
}

TEST_P(PolicyConformance, ASlotsActionDependsOnThatSlotAlone) {
  std::vector<float> others_changed = observations_;
  std::fill(others_changed.begin() + architecture_.observation_width, others_changed.end(), 9.0F);
  std::vector<float> actions = Act(others_changed, kSteps);
  EXPECT_NE(actions, actions_);
  actions.resize(architecture_.action_width());
  actions_.resize(architecture_.action_width());
  EXPECT_EQ(actions, actions_);
}

TEST_P(PolicyConformance, ComesBackFromItsFile) {
  EXPECT_EQ(Must(DecodePolicy(EncodePolicy(weights_))), weights_);
}

TEST_P(PolicyConformance, RefusesWrongSizes) {
  EXPECT_TRUE(
      IsBadInput(policy_->StartSession(1, {})->Act(observations_, {}, actions_), "observations"));
  EXPECT_TRUE(
      IsBadInput(MakePolicy({.architecture = architecture_, .parameters = {}}), "parameters"));
}

INSTANTIATE_TEST_SUITE_P(
    All, PolicyConformance,
    testing::Values(
        PolicyCase{"GaussianRelu", {.observation_width = 3, .hidden = {9, 6, 5}, .outputs = 2}},
        PolicyCase{"GaussianLinear", {.observation_width = 9, .outputs = 1}},
        PolicyCase{"CategoricalTanh",
                   {.observation_width = 3,
                    .hidden = {8},
                    .activation = Activation::kTanh,
                    .distribution = Distribution::kCategorical,
                    .outputs = 4}},
        PolicyCase{
            "OneHot",
            {.observation_width = 1, .observation_choices = 10, .hidden = {5, 4}, .outputs = 2}},
        PolicyCase{"Window",
                   {.observation_width = 2,
                    .hidden = {6},
                    .outputs = 2,
                    .memory = {.kind = MemoryKind::kWindow, .window = 2},
                    .normalised = true}},
        PolicyCase{"Traces",
                   {.observation_width = 2,
                    .hidden = {6},
                    .distribution = Distribution::kCategorical,
                    .outputs = 3,
                    .memory = MemoryPlan::UsualTraces()}},
        PolicyCase{"Gru",
                   {.observation_width = 3,
                    .hidden = {6},
                    .activation = Activation::kTanh,
                    .outputs = 2,
                    .memory = {.kind = MemoryKind::kGru, .units = 4}}},
        PolicyCase{"Convolutional",
                   {.observation_width = 7 * 8 * 2,
                    .convolution = {.image = {.height = 7, .width = 8, .channels = 2},
                                    .stages = {{.filters = 3, .kernel = 2, .pool = 2},
                                               {.filters = 4, .kernel = 1, .stride = 2}}},
                    .hidden = {5},
                    .activation = Activation::kTanh,
                    .distribution = Distribution::kCategorical,
                    .outputs = 3}}),
    ByName());

}  // namespace
}  // namespace roam
