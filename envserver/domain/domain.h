#pragma once

#include <memory>
#include <span>
#include <string>

#include "core/base/env/batched_env.h"
#include "core/base/env/spec.h"
#include "core/base/random.h"

namespace roam {

struct StepOutcome {
  Ending ending = Ending::kNone;
  float reward = 0;
};

// One slot's simulation. Its arguments have been checked, and all its randomness comes from `rng`.
// Calls may throw if a library fails.
class Simulation {
 public:
  virtual ~Simulation() = default;

  virtual void Reset(const CmpDraw& draw, Rng& rng) = 0;
  // `action` is within the action space.
  virtual StepOutcome Step(std::span<const float> action, Rng& rng) = 0;
  virtual void Observe(std::span<float> observation, std::span<float> features) const = 0;

  // Called only if the spec has can_render.
  virtual Picture Render(int /*size*/) { return {}; }
};

// A class of CMPs, as one `env` section describes it. Immutable, so threads may share it.
class Domain {
 public:
  virtual ~Domain() = default;

  // All of the spec but its `settings` and `server_build`.
  virtual EnvSpec Describe() const = 0;

  // Whether a step takes long enough to be worth handing to another thread.
  virtual bool Costly() const { return false; }

  // `task` is one of the spec's, or empty. The result is valid as long as the domain is.
  virtual std::unique_ptr<Simulation> NewSimulation(const std::string& task) const = 0;
};

}  // namespace roam
