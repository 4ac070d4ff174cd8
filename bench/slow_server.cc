#include "bench/slow_server.h"

#include "core/base/status.h"
#include "core/base/system/wait.h"

namespace roam {
namespace {

// Stands for a slow simulator with hardware of its own: it takes time, but no processor.
class Sleeper final : public Domain, public Simulation {
 public:
  explicit Sleeper(double seconds) : seconds_(seconds) {}

  EnvSpec Describe() const override {
    EnvSpec spec;
    spec.observation = spec.action = Space::Cube(1, 1);
    spec.features = {"x"};
    spec.cmps = {{.name = "sleeper"}};
    spec.evaluation = {.episodes = 1, .group_size = 1, .horizon = 2, .k = 1, .features = {0}};
    return spec;
  }
  std::unique_ptr<Simulation> NewSimulation(const std::string& /*task*/) const override {
    return std::make_unique<Sleeper>(seconds_);
  }

  void Reset(const CmpDraw& /*draw*/, Rng& /*rng*/) override { position_ = 0; }
  StepOutcome Step(std::span<const float> action, Rng& /*rng*/) override {
    Pause(seconds_, {});
    position_ = (position_ + action[0]) / 2;
    return {};
  }
  void Observe(std::span<float> observation, std::span<float> features) const override {
    observation[0] = features[0] = position_;
  }

 private:
  double seconds_;
  float position_ = 0;
};

std::vector<EnvType> WithSleeper() {
  std::vector<EnvType> types = BuiltInEnvTypes();
  types.push_back({.name = "sleeper", .summary = "", .read = [](Settings env) {
                     return std::make_unique<Sleeper>(env.Number("seconds", 0, AtLeast(0)));
                   }});
  return types;
}

class DelayedEnv final : public BatchedEnv {
 public:
  DelayedEnv(std::unique_ptr<BatchedEnv> env, double seconds)
      : env_(std::move(env)), seconds_(seconds) {}

  const EnvSpec& spec() const override { return env_->spec(); }
  const SlotStates& states() const override { return env_->states(); }
  absl::Status Reset(std::span<const SlotReset> resets) override { return env_->Reset(resets); }
  absl::Status Step(std::span<const float> actions) override {
    if (seconds_ > 0) Pause(seconds_, {});
    return env_->Step(actions);
  }
  absl::StatusOr<Picture> Render(int slot, int size) override { return env_->Render(slot, size); }

 private:
  std::unique_ptr<BatchedEnv> env_;
  double seconds_;
};

}  // namespace

SlowServer::SlowServer(double delay_seconds)
    : delay_seconds_(delay_seconds), envs_(WithSleeper()) {}

absl::StatusOr<std::unique_ptr<SlowServer>> SlowServer::Start(std::optional<double> delay_seconds) {
  auto slow = std::make_unique<SlowServer>(delay_seconds.value_or(0));
  ROAM_ASSIGN_OR_RETURN(
      slow->server_, EnvServer::Start(*slow, slow->metrics_, {.takes_shortcuts = !delay_seconds}));
  return slow;
}

absl::StatusOr<std::unique_ptr<BatchedEnv>> SlowServer::Open(const EnvRequest& request) {
  ROAM_ASSIGN_OR_RETURN(std::unique_ptr<BatchedEnv> env, envs_.Open(request));
  return std::make_unique<DelayedEnv>(std::move(env), delay_seconds_);
}

}  // namespace roam
