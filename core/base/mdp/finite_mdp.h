#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/random.h"

namespace roam {

inline constexpr int kMaxMdpStates = 1'000'000;
inline constexpr int kMaxMdpPairs = 100'000'000;

// P(next | state, action).
struct MdpEntry {
  int state = 0;
  int action = 0;
  int next = 0;
  double probability = 0;
};

struct Successor {
  int state = 0;
  double probability = 0;
  bool operator==(const Successor&) const = default;
};

// Sparse transition probabilities and a start, without rewards. With one action it is a Markov
// chain. Tables over state-action pairs are indexed by Pair().
class FiniteMdp {
 public:
  // Starts in state 0. Entries for the same transition add up, and a row within 1e-6 of one is
  // rescaled. InvalidArgument, naming the place, on any other row and on a negative entry.
  static absl::StatusOr<FiniteMdp> Make(int states, int actions, std::vector<MdpEntry> entries);

  // InvalidArgument unless it is a distribution over the states, or a state.
  absl::Status SetInitial(std::vector<double> initial);
  absl::Status SetStart(int64_t state);

  int states() const { return states_; }
  int actions() const { return actions_; }
  int pairs() const { return states_ * actions_; }
  int64_t transitions() const { return std::ssize(successors_); }
  const std::vector<double>& initial() const { return initial_; }

  int Pair(int state, int action) const { return state * actions_ + action; }

  // Those of positive probability, in order of state.
  std::span<const Successor> Successors(int state, int action = 0) const {
    const int pair = Pair(state, action);
    return {successors_.data() + first_[pair], successors_.data() + first_[pair + 1]};
  }

  // The mean of `values` [states] after the step.
  double Expected(int state, int action, std::span<const double> values) const {
    double sum = 0;
    for (const auto& [next, probability] : Successors(state, action)) {
      sum += probability * values[next];
    }
    return sum;
  }

  int DrawStart(Rng& rng) const { return rng.Weighted(initial_); }
  int DrawNext(int state, int action, Rng& rng) const;

  bool operator==(const FiniteMdp&) const = default;

 private:
  FiniteMdp() = default;

  absl::Status AddRow(int state, std::span<const MdpEntry> row);

  int states_ = 0;
  int actions_ = 0;
  std::vector<int64_t> first_ = {0};  // Where each pair's successors start.
  std::vector<Successor> successors_;
  std::vector<double> initial_;
};

// Rescales `shares` to sum to one. InvalidArgument unless there are `size` of them, none negative,
// and they nearly do already.
absl::Status NormaliseDistribution(std::span<double> shares, int size);

}  // namespace roam
