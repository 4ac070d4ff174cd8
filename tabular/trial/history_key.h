#pragma once

#include <cstdint>
#include <utility>

namespace roam::tabular {

// A 128-bit fingerprint of visit counts: the sum of a random-looking number for each visit, so the
// order of the visits does not matter. Two among 10^9 keys collide with a chance near 10^-21.
struct HistoryKey {
  uint64_t low = 0;
  uint64_t high = 0;

  // After one more visit.
  HistoryKey With(int state) const { return Plus(state, 0); }
  // Of the counts together with the present state.
  HistoryKey At(int state) const { return Plus(state, 2); }

  bool operator==(const HistoryKey&) const = default;

  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const HistoryKey& key) {
    return Hash::combine(std::move(hash), key.low);
  }

 private:
  // SplitMix64's output for a counter.
  static uint64_t Scramble(uint64_t x) {
    x = (x + 1) * 0x9e3779b97f4a7c15;
    x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27U)) * 0x94d049bb133111eb;
    return x ^ (x >> 31U);
  }

  HistoryKey Plus(uint64_t state, uint64_t role) const {
    return {low + Scramble(4 * state + role), high + Scramble(4 * state + role + 1)};
  }
};

}  // namespace roam::tabular
