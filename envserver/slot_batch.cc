#include "envserver/slot_batch.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/base/floats.h"
#include "core/base/status.h"
#include "core/base/text.h"

namespace roam {
namespace {

class SlotBatch final : public BatchedEnv {
 public:
  SlotBatch(std::shared_ptr<const DescribedDomain> source, const EnvRequest& request,
            ThreadPool* pool)
      : source_(std::move(source)),
        pool_(source_->domain->Costly() ? pool : nullptr),
        render_(request.render),
        slots_(request.slots),
        states_(source_->spec, request.slots) {
    for (Slot& slot : slots_) slot.simulation = source_->domain->NewSimulation(request.task);
  }

  const EnvSpec& spec() const override { return source_->spec; }
  const SlotStates& states() const override { return states_; }

  absl::Status Reset(std::span<const SlotReset> resets) override {
    for (const SlotReset& reset : resets) ROAM_RETURN_IF_ERROR(Check(reset));
    return Catching("the simulator", [&] {
      for (const SlotReset& reset : resets) {
        Slot& slot = slots_[reset.slot];
        slot.rng = Rng(reset.seed);
        slot.simulation->Reset(reset.draw, slot.rng);
        slot.started = true;
        Record(reset.slot, {});
      }
      return absl::OkStatus();
    });
  }

  absl::Status Step(std::span<const float> actions) override {
    const Space& space = spec().action;
    if (actions.size() != slots_.size() * space.width()) {
      return BadInput("expected ", slots_.size(), " actions of ", space.width(), " values, got ",
                      actions.size(), " values");
    }
    ROAM_RETURN_IF_ERROR(CheckValues("an action", space, actions));
    if (const auto idle = std::ranges::find(slots_, false, &Slot::running); idle != slots_.end()) {
      return absl::FailedPreconditionError(
          absl::StrCat("slot ", idle - slots_.begin(), " must be reset before it can step"));
    }
    TakeClipped(actions);
    const auto step = [&](int64_t i) {
      Record(i, slots_[i].simulation->Step(Rows(actions_, space.width(), i), slots_[i].rng));
      return absl::OkStatus();
    };
    if (pool_ != nullptr) return pool_->ForEach(std::ssize(slots_), step);
    return Catching("the simulator", [&] {
      for (int64_t i = 0; i < std::ssize(slots_); ++i) ROAM_RETURN_IF_ERROR(step(i));
      return absl::OkStatus();
    });
  }

  absl::StatusOr<Picture> Render(int slot, int size) override {
    ROAM_RETURN_IF_ERROR(CheckSlot(slot));
    if (size < kMinRenderSize || size > kMaxRenderSize) {
      return BadInput("expected a size from ", kMinRenderSize, " to ", kMaxRenderSize, ", got ",
                      size);
    }
    if (!render_ || !slots_[slot].started) {
      return absl::FailedPreconditionError(
          "rendering needs an Open that asks for it, and a slot that has been reset");
    }
    return Catching("the simulator", [&]() -> absl::StatusOr<Picture> {
      return slots_[slot].simulation->Render(size);
    });
  }

 private:
  struct Slot {
    std::unique_ptr<Simulation> simulation;
    Rng rng;
    bool started = false;
    bool running = false;
  };

  absl::Status CheckSlot(int slot) const {
    if (0 <= slot && slot < std::ssize(slots_)) return absl::OkStatus();
    return BadInput("expected a slot from 0 to ", slots_.size() - 1, ", got ", slot);
  }

  absl::Status Check(const SlotReset& reset) const {
    ROAM_RETURN_IF_ERROR(CheckSlot(reset.slot));
    const auto& [cmp, values] = reset.draw;
    if (cmp < 0 || cmp >= std::ssize(spec().cmps)) {
      return BadInput("expected a CMP from 0 to ", spec().cmps.size() - 1, ", got ", cmp);
    }
    const auto allows = [](const CmpParameter& parameter, double value) {
      return parameter.range.Contains(value);
    };
    if (!std::ranges::equal(spec().cmps[cmp].parameters, values, allows)) {
      return BadInput("CMP ", Quoted(spec().cmps[cmp].name), " takes ",
                      Counted(std::ssize(spec().cmps[cmp].parameters), "parameter"),
                      ", each within its range");
    }
    return absl::OkStatus();
  }

  void TakeClipped(std::span<const float> actions) {
    const Space& space = spec().action;
    actions_.assign(actions.begin(), actions.end());
    if (space.discrete()) return;
    for (size_t row = 0; row < actions_.size(); row += space.width()) {
      for (int i = 0; i < space.width(); ++i) {
        actions_[row + i] = std::clamp(actions_[row + i], space.low[i], space.high[i]);
      }
    }
  }

  void Record(int64_t slot, StepOutcome outcome) {
    slots_[slot].simulation->Observe(Rows(states_.observations, spec().observation.width(), slot),
                                     Rows(states_.features, spec().feature_width(), slot));
    slots_[slot].running = outcome.ending == Ending::kNone;
    states_.rewards[slot] = outcome.reward;
    states_.endings[slot] = outcome.ending;
  }

  std::shared_ptr<const DescribedDomain> source_;
  ThreadPool* pool_;
  bool render_;
  std::vector<Slot> slots_;
  SlotStates states_;
  std::vector<float> actions_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<BatchedEnv>> OpenSlots(std::shared_ptr<const DescribedDomain> source,
                                                      const EnvRequest& request, ThreadPool* pool) {
  const auto& [settings, slots, task, render] = request;
  ROAM_RETURN_IF_ERROR(CheckSlots(source->spec, slots));
  if (!task.empty() && std::ranges::count(source->spec.tasks, task) == 0) {
    return BadInput("unknown task ", Quoted(task), "; ", Suggestion(task, source->spec.tasks));
  }
  if (render && !source->spec.can_render) return BadInput("this environment draws no pictures");
  return Catching("the simulator", [&]() -> absl::StatusOr<std::unique_ptr<BatchedEnv>> {
    return std::make_unique<SlotBatch>(std::move(source), request, pool);
  });
}

}  // namespace roam
