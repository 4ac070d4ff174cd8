// Each check of the conformance suite must catch the fault that it is there for.

#include <cmath>
#include <functional>

#include "core/base/conformance/conformance.h"
#include "tests/support/fixtures.h"
#include "tests/support/matchers.h"

namespace roam {
namespace {

enum class Fault : uint8_t {
  kNone,
  kDriftingSpec,
  kOutOfSpace,
  kNan,
  kIgnoresSeeds,
  kRemembers,
  kSharesSlots,
  kNoClipping,
  kAcceptsNan,
  kAcceptsAnyKey,
  kNanReward
};

// MountainCar, with one thing wrong.
class FaultyEnv final : public BatchedEnv {
 public:
  FaultyEnv(std::unique_ptr<BatchedEnv> inner, Fault fault, int stream, bool rewarded)
      : inner_(std::move(inner)), fault_(fault), stream_(stream), rewarded_(rewarded) {}

  const EnvSpec& spec() const override { return inner_->spec(); }
  const SlotStates& states() const override { return states_; }
  absl::StatusOr<Picture> Render(int slot, int size) override { return inner_->Render(slot, size); }

  absl::Status Reset(std::span<const SlotReset> given) override {
    std::vector<SlotReset> resets(given.begin(), given.end());
    for (SlotReset& reset : resets) {
      if (fault_ == Fault::kIgnoresSeeds) reset.seed = stream_;
      if (fault_ == Fault::kRemembers) reset.seed += steps_;
      if (fault_ == Fault::kSharesSlots) reset.seed += reset.slot;
    }
    ROAM_RETURN_IF_ERROR(inner_->Reset(resets));
    states_ = inner_->states();
    return absl::OkStatus();
  }

  absl::Status Step(std::span<const float> given) override {
    std::vector<float> actions(given.begin(), given.end());
    if (fault_ == Fault::kAcceptsNan && std::isnan(actions[0])) actions[0] = 0;
    ROAM_RETURN_IF_ERROR(inner_->Step(actions));
    ++steps_;
    states_ = inner_->states();
    if (fault_ == Fault::kOutOfSpace && steps_ == 50) states_.observations[1] = 3;
    if (fault_ == Fault::kNan && steps_ == 50) states_.features[0] = NAN;
    if (fault_ == Fault::kNoClipping && actions[0] > 100) states_.features[0] += 1;
    if (fault_ == Fault::kNanReward && rewarded_) states_.rewards[0] = NAN;
    return absl::OkStatus();
  }

 private:
  std::unique_ptr<BatchedEnv> inner_;
  Fault fault_;
  int stream_;
  bool rewarded_;
  int steps_ = 0;
  SlotStates states_;
};

constexpr const char* kSettings = R"({"type":"mountain-car"})";

class FaultyEnvs final : public EnvProvider {
 public:
  explicit FaultyEnvs(Fault fault) : fault_(fault) {}

  absl::StatusOr<EnvSpec> Describe(const std::string& settings) override {
    ROAM_ASSIGN_OR_RETURN(EnvSpec spec,
                          envs_.Describe(fault_ == Fault::kAcceptsAnyKey ? kSettings : settings));
    if (fault_ == Fault::kDriftingSpec) spec.model_hash = std::to_string(++calls_);
    spec.tasks = {"climb"};
    return spec;
  }

  absl::StatusOr<std::unique_ptr<BatchedEnv>> Open(const EnvRequest& request) override {
    const bool rewarded = request.task == "climb";
    ROAM_ASSIGN_OR_RETURN(auto inner, envs_.Open({.settings = request.settings,
                                                  .slots = request.slots,
                                                  .task = rewarded ? "" : request.task}));
    return std::make_unique<FaultyEnv>(std::move(inner), fault_, ++calls_, rewarded);
  }

 private:
  Fault fault_;
  LocalEnvs envs_;
  int calls_ = 0;
};

std::string Failures(Fault fault) {
  FaultyEnvs envs(fault);
  std::string failures;
  for (const CheckResult& result : Must(CheckConformance(envs, kSettings))) {
    if (!result.passed) absl::StrAppend(&failures, result.name, ": ", result.detail, "\n");
  }
  return failures;
}

TEST(Conformance, NamesEachFault) {
  using testing::StartsWith;
  EXPECT_EQ(Failures(Fault::kNone), "");
  EXPECT_THAT(Failures(Fault::kDriftingSpec), StartsWith("spec: asked again: the model's files"));
  EXPECT_THAT(Failures(Fault::kOutOfSpace),
              StartsWith("states: in CMP 'default': observation 1 is 3, outside"));
  EXPECT_THAT(Failures(Fault::kNan), StartsWith("states: in CMP 'default': feature 0 is nan"));
  EXPECT_THAT(Failures(Fault::kIgnoresSeeds),
              StartsWith("seeding: with one seed in CMP 'default': at the reset before step 1, "
                         "observation 0 was"));
  EXPECT_THAT(Failures(Fault::kRemembers), StartsWith("resets: "));
  EXPECT_THAT(Failures(Fault::kSharesSlots), StartsWith("slots: "));
  EXPECT_THAT(Failures(Fault::kNoClipping), StartsWith("actions: "));
  EXPECT_THAT(Failures(Fault::kAcceptsNan),
              StartsWith("requests: expected INVALID_ARGUMENT for a NaN action, got OK"));
  EXPECT_THAT(Failures(Fault::kAcceptsAnyKey), StartsWith("settings: "));
  EXPECT_THAT(Failures(Fault::kNanReward),
              StartsWith("tasks: the task 'climb' gave the reward nan"));
}

}  // namespace
}  // namespace roam
