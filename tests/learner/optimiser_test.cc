// The parts of TRPO and PPO, against answers that are worked out here.

#include <cmath>
#include <numeric>

#include "learner/optimise/advantages.h"
#include "learner/optimise/natural_gradient.h"
#include "learner/optimise/policy_step.h"
#include "tests/support/devices.h"
#include "tests/support/fixtures.h"

namespace roam {
namespace {

TEST(Advantages, AreTheWeightedSumOfTemporalDifferences) {
  const std::vector<float> rewards = {1, 0, -2, 0.5, 3};
  const std::vector<float> values = {0.3, -1, 2, 0.7, 0.1, 4};  // The last is the final one.
  for (const double lambda : {0.0, 0.6, 1.0}) {
    std::vector<float> expected(5);
    for (int t = 0; t < 5; ++t) {
      for (int later = t; later < 5; ++later) {
        expected[t] +=
            static_cast<float>(std::pow(0.9 * lambda, later - t) *
                               (rewards[later] + 0.9 * values[later + 1] - values[later]));
      }
    }
    std::vector<float> advantages(5);
    EstimateAdvantages(rewards, std::span(values).first(5), values[5], 0.9, lambda, advantages);
    EXPECT_THAT(advantages, Pointwise(FloatNear(1e-5), expected)) << lambda;
  }
}

TEST(Advantages, AreStandardisedAmongTheChosenAndSurviveBeingEqual) {
  std::vector<float> values = {1, 99, 5};
  Standardise(RowIds{0, 2}, values);
  EXPECT_THAT(values, Pointwise(FloatNear(1e-6), {-1.0F, 99.0F, 1.0F}));
  values = {2, 2, 2};
  Standardise(FirstRows(3), values);
  EXPECT_THAT(values, Each(0));
}

// The second difference of i (n + 1 - i) / 2 is -1, and it vanishes at 0 and n + 1.
TEST(ConjugateGradient, SolvesPoissonsEquationAndStaysPutOnceSolved) {
  constexpr int kSize = 9;
  const LinearMap laplacian = [](const Vector& x) {
    Vector product(kSize);
    for (int i = 0; i < kSize; ++i)
      product[i] = 2 * x[i] - (i > 0 ? x[i - 1] : 0) - (i + 1 < kSize ? x[i + 1] : 0);
    return product;
  };
  Vector expected;
  for (int i = 1; i <= kSize; ++i) expected.push_back(i * (kSize + 1 - i) / 2.0);
  const auto solve = [&](double value, int iterations) {
    return Must(ConjugateGradient(laplacian, Vector(kSize, value), iterations));
  };
  EXPECT_THAT(solve(1, 2), Not(Pointwise(DoubleNear(0.1), expected)));
  EXPECT_THAT(solve(1, kSize), Pointwise(DoubleNear(1e-10), expected));
  EXPECT_THAT(solve(1, 100), Pointwise(DoubleNear(1e-10), expected));
  EXPECT_THAT(solve(0, kSize), Each(0));
}

struct NetworkCase {
  std::string name;
  PolicyArchitecture architecture;
};

// Random inputs and advantages, with actions that the policy sampled.
class PolicyStepTest : public testing::TestWithParam<NetworkCase> {
 protected:
  static constexpr int kRows = 1200;  // Several pieces.

  PolicyStepTest() {
    table_.Resize(kRows, architecture_.InputWidth());
    for (float& value : table_.rows) value = static_cast<float>(rng_.Normal());
    for (int row = 0; row < kRows; row += 8) table_.fresh[row] = 1;
    const Floats outputs = Must(runner_.Outputs(policy_.parameters, rows_));
    for (int row = 0; row < kRows; ++row) {
      const std::span<float> action = Rows(actions_, architecture_.action_width(), row);
      MakeActionHead(policy_)->Sample(Rows(outputs, architecture_.outputs, row), rng_, action);
      advantages_[row] = action[0] + static_cast<float>(rng_.Normal());
    }
    Standardise(rows_, advantages_);
  }

  Distributions Sampler() const { return Must(Distributions::Of(policy_, surrogate_)); }

  // From `policy_`, by the textbook's formulas.
  double MeanKl(const Floats& parameters) {
    const int width = architecture_.outputs;
    const Floats before = Must(runner_.Outputs(policy_.parameters, rows_));
    const Floats after = Must(runner_.Outputs(parameters, rows_));
    double sum = 0;
    for (int64_t row = 0; row < kRows; ++row) {
      const auto log_total = [&](const Floats& logits) {
        double total = 0;
        for (const double logit : Rows(logits, width, row)) total += std::exp(logit);
        return std::log(total);
      };
      for (int i = 0; i < width; ++i) {
        const double p = before[row * width + i];
        const double q = after[row * width + i];
        if (architecture_.gaussian()) {
          const double from = policy_.parameters[parameters.size() - width + i];
          const double to = parameters[parameters.size() - width + i];
          sum +=
              to - from + (std::exp(2 * from) + (p - q) * (p - q)) / (2 * std::exp(2 * to)) - 0.5;
        } else {
          sum += std::exp(p - log_total(before)) * (p - log_total(before) - q + log_total(after));
        }
      }
    }
    return sum / kRows;
  }

  double Gain(const PolicyWeights& policy) {
    const Distributions before = Must(Distributions::Of(policy_, surrogate_));
    const Distributions after = Must(Distributions::Of(policy, surrogate_));
    double sum = 0;
    for (const int64_t row : rows_)
      sum += std::exp(after.LogProbAt(row) - before.LogProbAt(row)) * advantages_[row];
    return sum / kRows;
  }

  Vector RandomDirection() {
    Vector direction(policy_.parameters.size());
    for (double& value : direction) value = rng_.Normal() / std::sqrt(direction.size());
    return direction;
  }

  const PolicyArchitecture& architecture_ = GetParam().architecture;
  PolicyWeights policy_ = InitialWeights(architecture_, -0.5, 1);
  Rng rng_{5};
  ThreadPool pool_{2};
  InputTable table_;
  Runner runner_{architecture_, table_, {.pool = &pool_}};
  RowIds rows_ = FirstRows(kRows);
  Floats actions_ = Floats(int64_t{kRows} * architecture_.action_width());
  Floats advantages_ = Floats(kRows);
  Surrogate surrogate_{
      .runner = runner_, .rows = rows_, .actions = actions_, .advantages = advantages_};
  OptimiserConfig config_ = Must(ParseConfig("env: {}")).finetune.optimiser;
};

TEST_P(PolicyStepTest, TheFisherProductIsTheSecondDerivativeOfTheKl) {
  constexpr double kShift = 4e-3;
  constexpr double kDamping = 0.3;
  const LinearMap fisher = Must(DampedFisher(policy_, runner_, rows_, kDamping));
  for (int trial = 0; trial < 4; ++trial) {
    const Vector u = RandomDirection();
    const Vector v = trial == 0 ? u : RandomDirection();
    const auto kl = [&](double along_u, double along_v) {
      Floats moved = policy_.parameters;
      for (size_t i = 0; i < moved.size(); ++i)
        moved[i] += static_cast<float>(kShift * (along_u * u[i] + along_v * v[i]));
      return MeanKl(moved);
    };
    const double expected = (kl(1, 1) - kl(1, -1) - kl(-1, 1) + kl(-1, -1)) / (4 * kShift * kShift);
    EXPECT_NEAR(Dot(u, Must(fisher(v))) - kDamping * Dot(u, v), expected,
                2e-4 + 5e-3 * std::abs(expected));
  }
}

TEST_P(PolicyStepTest, TensorsGiveTheSameOutputsAndFisherProduct) {
  const Vector direction = RandomDirection();
  const auto product = [&](Runner& runner) {
    return Must(Must(DampedFisher(policy_, runner, rows_, 0))(direction));
  };
  for (const Device device : Devices()) {
    Runner tensors(architecture_, table_, {.pool = &pool_, .tensors = device});
    EXPECT_THAT(Must(tensors.Outputs(policy_.parameters, rows_)),
                Pointwise(FloatNear(1e-4), Must(runner_.Outputs(policy_.parameters, rows_))));
    EXPECT_THAT(product(tensors), Pointwise(DoubleNear(1e-4), product(runner_)));
  }
}

TEST_P(PolicyStepTest, TrpoGainsAndFillsItsTrustRegionWithoutLeavingIt) {
  config_.damping = 1e-3;
  for (const double threshold : {1e-4, 1e-2, 0.3}) {
    config_.kl_threshold = threshold;
    PolicyWeights policy = policy_;
    const PolicyStep step = Must(TrpoStep(surrogate_, Sampler(), config_, policy, {}));
    const double kl = MeanKl(policy.parameters);
    EXPECT_NEAR(step.kl, kl, 1e-6 * threshold);
    EXPECT_LT(kl, threshold);
    // Each halving of the step quarters a quadratic.
    EXPECT_GT(kl, 0.5 * threshold / std::pow(4, step.rejected_steps));
    EXPECT_GT(Gain(policy), std::sqrt(kl) / 4);
  }
}

TEST_P(PolicyStepTest, TrpoStaysPutWithNothingToGain) {
  std::ranges::fill(advantages_, 0.0F);
  PolicyWeights policy = policy_;
  EXPECT_EQ(Must(TrpoStep(surrogate_, Sampler(), config_, policy, {})).accepted_steps, 0);
  EXPECT_EQ(policy, policy_);
}

TEST_P(PolicyStepTest, PpoGainsAndItsClipHoldsItBack) {
  const auto kl_with = [&](double clip) {
    config_.clip = clip;
    LearnerState actor{.policy = policy_, .adam = Adam(std::ssize(policy_.parameters))};
    Must(PpoStep(surrogate_, Sampler(), config_, 3e-3, rng_, actor, {}));
    EXPECT_GT(Gain(actor.policy), 0.01);
    return MeanKl(actor.policy.parameters);
  };
  EXPECT_LT(5 * kl_with(0.05), kl_with(100));
}

TEST_P(PolicyStepTest, AnEntropyBonusSpreadsTheActions) {
  std::ranges::fill(advantages_, 0.0F);
  config_.entropy_bonus = 0.1;
  const auto entropy = [&](const PolicyWeights& policy) {
    if (architecture_.gaussian()) return double{policy.parameters.back()};
    const Distributions all = Must(Distributions::Of(policy, surrogate_));
    double sum = 0;
    for (const int64_t row : rows_) {
      for (int choice = 0; choice < architecture_.outputs; ++choice) {
        const double log_prob =
            all.head->LogProb(all.OutputsAt(row), {{static_cast<float>(choice)}});
        sum -= std::exp(log_prob) * log_prob / kRows;
      }
    }
    return sum;
  };
  LearnerState actor{.policy = policy_, .adam = Adam(std::ssize(policy_.parameters))};
  Must(PpoStep(surrogate_, Sampler(), config_, 3e-3, rng_, actor, {}));
  EXPECT_GT(entropy(actor.policy), entropy(policy_) + 0.01);
}

INSTANTIATE_TEST_SUITE_P(
    All, PolicyStepTest,
    testing::Values(
        NetworkCase{"Gaussian", {.observation_width = 3, .hidden = {9, 6}, .outputs = 2}},
        NetworkCase{"Categorical",
                    {.observation_width = 3,
                     .hidden = {8},
                     .activation = Activation::kTanh,
                     .distribution = Distribution::kCategorical,
                     .outputs = 4}},
        NetworkCase{"Gru",
                    {.observation_width = 3,
                     .hidden = {6},
                     .activation = Activation::kTanh,
                     .outputs = 2,
                     .memory = {.kind = MemoryKind::kGru, .units = 4}}},
        NetworkCase{"ConvolutionAndWindow",
                    {.observation_width = 5 * 5 * 2,
                     .convolution = {.image = {.height = 5, .width = 5, .channels = 2},
                                     .stages = {{.filters = 3, .kernel = 2, .pool = 2}}},
                     .hidden = {5},
                     .activation = Activation::kTanh,
                     .distribution = Distribution::kCategorical,
                     .outputs = 3,
                     .memory = {.kind = MemoryKind::kWindow, .window = 1}}}),
    ByName());

}  // namespace
}  // namespace roam
