#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/env/spec.h"
#include "core/base/image/picture.h"

namespace roam {

// Why an episode ended on a step. The numbers travel on the wire.
enum class Ending : uint8_t {
  kNone = 0,
  kTerminated = 1,  // The dynamics ended it: a goal, a fall.
  kTruncated = 2,   // Something outside them did: a time limit.
  kDiverged = 3,    // The simulation broke down. That step's state means nothing.
};

// One CMP of a class, with a value for each of its parameters.
struct CmpDraw {
  int cmp = 0;
  std::vector<double> parameters = {};
  bool operator==(const CmpDraw&) const = default;
};

struct SlotReset {
  int slot = 0;
  CmpDraw draw;
  uint64_t seed = 0;  // With the actions, decides everything until the slot's next reset.
};

// Where every slot stands. Matrices are row-major with one row per slot.
struct SlotStates {
  std::vector<float> observations;
  std::vector<float> features;
  std::vector<float> rewards;  // Of the last step; 0 after a reset or without a task.
  std::vector<Ending> endings;

  SlotStates() = default;
  SlotStates(const EnvSpec& spec, int slots);
  bool operator==(const SlotStates&) const = default;
};

// InvalidArgument on a value that is not finite, or not among a discrete space's choices. `what` is
// "an action" or "an observation".
absl::Status CheckValues(std::string_view what, const Space& space, std::span<const float> values);

// InvalidArgument on a byte that is no Ending.
absl::Status CheckEndings(std::span<const Ending> endings);

// A fixed number of simulations, the slots, that step together and do not affect one another.
//
// Threads: one caller at a time. After an error, open a new one.
class BatchedEnv {
 public:
  virtual ~BatchedEnv() = default;

  virtual const EnvSpec& spec() const = 0;

  // Starts new episodes in the given slots and leaves the others alone.
  // InvalidArgument on an unknown slot or CMP, or parameters that do not fit the CMP.
  virtual absl::Status Reset(std::span<const SlotReset> resets) = 0;

  // Advances every slot by its row of `actions`. Actions beyond a box's bounds are clipped.
  // InvalidArgument on a wrong size, a non-finite action or an unknown choice;
  // FailedPrecondition if a slot has not been reset since it was opened or its episode ended.
  virtual absl::Status Step(std::span<const float> actions) = 0;

  // Valid until the next call.
  virtual const SlotStates& states() const = 0;

  // A picture of one slot, meant to fit a square of side `size`. It changes no state.
  // FailedPrecondition unless this was opened to render and the slot has been reset.
  virtual absl::StatusOr<Picture> Render(int slot, int size) = 0;
};

struct EnvRequest {
  std::string settings;  // The config's `env` section, as JSON.
  int slots = 0;
  std::string task = {};  // One of the spec's tasks, or empty for no reward.
  bool render = false;    // Needs a spec with can_render.
};

inline constexpr int kMaxSlots = 1 << 16;
inline constexpr int kMinRenderSize = 16;
inline constexpr int kMaxRenderSize = 2048;

// InvalidArgument unless there are 1 to kMaxSlots slots, whose states fit in one message.
absl::Status CheckSlots(const EnvSpec& spec, int slots);

// Makes environments from their settings, in this process or on an env server.
//
// Threads: calls may overlap.
class EnvProvider {
 public:
  virtual ~EnvProvider() = default;

  // InvalidArgument on bad settings; the error names the key, as KeyError() does.
  virtual absl::StatusOr<EnvSpec> Describe(const std::string& settings) = 0;

  // Fails as Describe() does, and on an unknown task or as CheckSlots() does.
  virtual absl::StatusOr<std::unique_ptr<BatchedEnv>> Open(const EnvRequest& request) = 0;
};

}  // namespace roam
