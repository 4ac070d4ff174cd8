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
  SlotBatch(std::shared_ptr<const DescribedDomain> source, int slots, const std::string& task)
      : source_(std::move(source)),
        slots_(slots),
        states_(source_->spec, slots),
        clipped_(source_->spec.action.width()) {
    for (Slot& slot : slots_) slot.simulation = source_->domain->NewSimulation(task);
  }

  const EnvSpec& spec() const override { return source_->spec; }
  const SlotStates& states() const override { return states_; }

  absl::Status Reset(std::span<const SlotReset> resets) override {
    for (const SlotReset& reset : resets) ROAM_RETURN_IF_ERROR(Check(reset));
    for (const SlotReset& reset : resets) {
      Slot& slot = slots_[reset.slot];
      slot.rng = Rng(reset.seed);
      slot.simulation->Reset(reset.draw, slot.rng);
      Record(reset.slot, {});
    }
    return absl::OkStatus();
  }

  absl::Status Step(std::span<const float> actions) override {
    const Space& space = spec().action;
    if (actions.size() != slots_.size() * space.width()) {
      return BadInput("expected ", slots_.size(), " actions of ", space.width(), " values, got ",
                      actions.size(), " values");
    }
    ROAM_RETURN_IF_ERROR(CheckActions(space, actions));
    if (const auto idle = std::ranges::find(slots_, false, &Slot::running); idle != slots_.end()) {
      return absl::FailedPreconditionError(
          absl::StrCat("slot ", idle - slots_.begin(), " must be reset before it can step"));
    }
    for (int i = 0; i < std::ssize(slots_); ++i) {
      Record(i, slots_[i].simulation->Step(Clip(Rows(actions, space.width(), i)), slots_[i].rng));
    }
    return absl::OkStatus();
  }

 private:
  struct Slot {
    std::unique_ptr<Simulation> simulation;
    Rng rng;
    bool running = false;
  };

  absl::Status Check(const SlotReset& reset) const {
    if (reset.slot < 0 || reset.slot >= std::ssize(slots_)) {
      return BadInput("expected a slot from 0 to ", slots_.size() - 1, ", got ", reset.slot);
    }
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

  std::span<const float> Clip(std::span<const float> action) {
    const Space& space = spec().action;
    if (space.discrete()) return action;
    for (size_t i = 0; i < action.size(); ++i) {
      clipped_[i] = std::min(std::max(action[i], space.low[i]), space.high[i]);
    }
    return clipped_;
  }

  void Record(int slot, StepOutcome outcome) {
    slots_[slot].simulation->Observe(Rows(states_.observations, spec().observation.width(), slot),
                                     Rows(states_.features, spec().feature_width(), slot));
    slots_[slot].running = outcome.ending == Ending::kNone;
    states_.rewards[slot] = outcome.reward;
    states_.endings[slot] = outcome.ending;
  }

  std::shared_ptr<const DescribedDomain> source_;
  std::vector<Slot> slots_;
  SlotStates states_;
  std::vector<float> clipped_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<BatchedEnv>> OpenSlots(std::shared_ptr<const DescribedDomain> source,
                                                      int slots, const std::string& task) {
  if (slots < 1 || slots > kMaxSlots) {
    return BadInput("expected 1 to ", kMaxSlots, " slots, got ", slots);
  }
  if (!task.empty() && std::ranges::count(source->spec.tasks, task) == 0) {
    return BadInput("unknown task ", Quoted(task), "; ", Suggestion(task, source->spec.tasks));
  }
  return std::make_unique<SlotBatch>(std::move(source), slots, task);
}

}  // namespace roam
