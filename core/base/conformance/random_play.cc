#include "core/base/conformance/random_play.h"

#include <algorithm>
#include <cmath>

#include "core/base/floats.h"
#include "core/base/rollout/plan.h"
#include "core/base/status.h"

namespace roam {
namespace {

Moment MomentOf(const BatchedEnv& env, int slot, bool after_reset) {
  const SlotStates& states = env.states();
  const auto observation = Rows(states.observations, env.spec().observation.width(), slot);
  const auto features = Rows(states.features, env.spec().feature_width(), slot);
  return {.after_reset = after_reset,
          .observation = {observation.begin(), observation.end()},
          .features = {features.begin(), features.end()},
          .reward = states.rewards[slot],
          .ending = states.endings[slot]};
}

std::string Mismatch(const char* what, std::span<const float> first,
                     std::span<const float> second) {
  const auto same = [](float a, float b) { return a == b || (std::isnan(a) && std::isnan(b)); };
  const auto [a, b] = std::ranges::mismatch(first, second, same);
  if (a == first.end()) return "";
  return absl::StrCat(what, " ", a - first.begin(), " was ", *a, " and then ", *b);
}

std::string Mismatch(const Moment& first, const Moment& second) {
  if (first.ending != second.ending) return "only one of the episodes ended";
  if (first.ending == Ending::kDiverged) return "";
  std::string difference = Mismatch("observation", first.observation, second.observation);
  if (difference.empty()) difference = Mismatch("feature", first.features, second.features);
  if (difference.empty()) difference = Mismatch("reward", {&first.reward, 1}, {&second.reward, 1});
  return difference;
}

}  // namespace

SlotReset Player::ResetOf(const EnvSpec& spec, int slot, int episode) const {
  return {.slot = slot,
          .draw = RolloutPlan{.seed = actions_seed, .cmps = {cmp}}.DrawCmp(spec, 0),
          .seed = StreamSeed(seed, Purpose::kEnvironment, {episode})};
}

void AppendRandomAction(const Space& space, Rng& rng, std::vector<float>& actions) {
  for (const int choices : space.Branches()) {
    actions.push_back(static_cast<float>(rng.Bits() % choices));
  }
  for (int i = 0; space.continuous() && i < space.width(); ++i) {
    const Interval range{.low = space.low[i], .high = space.high[i]};
    const bool bounded = std::isfinite(static_cast<float>(2 * range.length()));
    actions.push_back(static_cast<float>(
        bounded ? range.middle() + rng.Uniform(-0.7, 0.7) * range.length() : rng.Normal()));
  }
}

absl::StatusOr<std::vector<History>> PlayAtRandom(BatchedEnv& env,
                                                  const std::vector<Player>& players, int steps) {
  const auto slots = static_cast<int>(players.size());
  std::vector<History> histories(slots);
  std::vector<Rng> noise(slots);
  std::ranges::transform(players, noise.begin(),
                         [](const Player& player) { return Rng(player.actions_seed); });
  for (int t = 0; t < steps; ++t) {
    std::vector<SlotReset> resets;
    std::vector<float> actions;
    for (int slot = 0; slot < slots; ++slot) {
      const int every = players[slot].restart_every;
      if (t == 0 || histories[slot].back().ending != Ending::kNone ||
          (every > 0 && t % every == 0)) {
        resets.push_back(players[slot].ResetOf(env.spec(), slot, t));
      }
      AppendRandomAction(env.spec().action, noise[slot], actions);
    }
    if (!resets.empty()) ROAM_RETURN_IF_ERROR(env.Reset(resets));
    for (const SlotReset& reset : resets)
      histories[reset.slot].push_back(MomentOf(env, reset.slot, true));
    ROAM_RETURN_IF_ERROR(env.Step(actions));
    for (int slot = 0; slot < slots; ++slot) histories[slot].push_back(MomentOf(env, slot, false));
  }
  return histories;
}

std::string FirstDifference(const History& first, const History& second) {
  int steps = 0;
  for (size_t i = 0; i < std::min(first.size(), second.size()); ++i) {
    steps += first[i].after_reset ? 0 : 1;
    const std::string difference = Mismatch(first[i], second[i]);
    if (difference.empty()) continue;
    return absl::StrCat(first[i].after_reset ? "at the reset before step " : "after step ",
                        steps + (first[i].after_reset ? 1 : 0), ", ", difference);
  }
  return "";
}

}  // namespace roam
