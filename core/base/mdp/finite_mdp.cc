#include "core/base/mdp/finite_mdp.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <tuple>
#include <utility>

#include "absl/strings/str_format.h"
#include "core/base/status.h"

namespace roam {
namespace {

// Wide enough for float32.
constexpr double kSumTolerance = 1e-6;

bool IsProbability(double value) { return std::isfinite(value) && value >= 0; }

absl::Status CheckSum(double sum) {
  if (std::abs(sum - 1) <= kSumTolerance) return absl::OkStatus();
  return BadInput(absl::StrFormat("the probabilities sum to %.9g; expected 1", sum));
}

std::string Place(int state, int action) {
  return absl::StrCat("state ", state, ", action ", action);
}

absl::Status CheckEntry(const MdpEntry& entry, int states, int actions) {
  const auto& [state, action, next, probability] = entry;
  const bool inside =
      std::min({state, action, next}) >= 0 && std::max(state, next) < states && action < actions;
  if (inside && IsProbability(probability)) return absl::OkStatus();
  const std::string place = absl::StrCat(Place(state, action), ", next state ", next);
  if (!inside) {
    return BadInput(place, ": expected states below ", states, " and actions below ", actions);
  }
  return BadInput(place, ": the probability is ", probability < 0 ? "negative, " : "", probability,
                  "; expected 0 to 1");
}

}  // namespace

absl::StatusOr<FiniteMdp> FiniteMdp::Make(int states, int actions, std::vector<MdpEntry> entries) {
  if (std::min(states, actions) < 1 || states > kMaxMdpStates ||
      int64_t{states} * actions > kMaxMdpPairs) {
    return BadInput("expected 1 to ", kMaxMdpStates, " states and 1 to ", kMaxMdpPairs,
                    " state-action pairs, got ", states, " states and ", actions, " actions");
  }
  for (const MdpEntry& entry : entries) ROAM_RETURN_IF_ERROR(CheckEntry(entry, states, actions));
  const auto before = [](const MdpEntry& a, const MdpEntry& b) {
    return std::tie(a.state, a.action, a.next) < std::tie(b.state, b.action, b.next);
  };
  if (!std::ranges::is_sorted(entries, before)) std::ranges::stable_sort(entries, before);

  FiniteMdp mdp;
  mdp.states_ = states;
  mdp.actions_ = actions;
  auto end = entries.begin();
  for (int state = 0; state < states; ++state) {
    for (int action = 0; action < actions; ++action) {
      const auto begin = end;
      while (end != entries.end() && end->state == state && end->action == action) ++end;
      if (const absl::Status added = mdp.AddRow(state, {begin, end}); !added.ok()) {
        return InContext(Place(state, action), added);
      }
    }
  }
  ROAM_RETURN_IF_ERROR(mdp.SetStart(0));
  return mdp;
}

absl::Status FiniteMdp::AddRow(int state, std::span<const MdpEntry> row) {
  if (row.empty()) {
    return BadInput("there is no transition, so the probabilities sum to 0; expected 1 (",
                    state == 0 ? "states and actions count from 0"
                               : "a terminal state needs a loop to itself under every action",
                    ")");
  }
  double sum = 0;
  for (const MdpEntry& entry : row) sum += entry.probability;
  ROAM_RETURN_IF_ERROR(CheckSum(sum));
  for (const MdpEntry& entry : row) {
    if (entry.probability == 0) continue;
    if (transitions() == first_.back() || successors_.back().state != entry.next) {
      successors_.push_back({.state = entry.next});
    }
    successors_.back().probability += entry.probability / sum;
  }
  first_.push_back(transitions());
  return absl::OkStatus();
}

absl::Status FiniteMdp::SetInitial(std::vector<double> initial) {
  ROAM_RETURN_IF_ERROR(NormaliseDistribution(initial, states_));
  initial_ = std::move(initial);
  return absl::OkStatus();
}

absl::Status FiniteMdp::SetStart(int64_t state) {
  if (state < 0 || state >= states_) {
    return BadInput("expected a state from 0 to ", states_ - 1, ", got ", state);
  }
  initial_.assign(states_, 0);
  initial_[state] = 1;
  return absl::OkStatus();
}

int FiniteMdp::DrawNext(int state, int action, Rng& rng) const {
  const std::span<const Successor> row = Successors(state, action);
  double left = rng.Uniform();
  for (const auto& [next, probability] : row) {
    left -= probability;
    if (left < 0) return next;
  }
  return row.back().state;
}

absl::Status NormaliseDistribution(std::span<double> shares, int size) {
  if (std::ssize(shares) != size) {
    return BadInput("expected ", size, " probabilities, got ", shares.size());
  }
  double sum = 0;
  for (int i = 0; i < size; ++i) {
    if (!IsProbability(shares[i])) {
      return BadInput("entry ", i, " is ", shares[i] < 0 ? "negative, " : "", shares[i],
                      "; expected 0 to 1");
    }
    sum += shares[i];
  }
  ROAM_RETURN_IF_ERROR(CheckSum(sum));
  for (double& share : shares) share /= sum;
  return absl::OkStatus();
}

}  // namespace roam
