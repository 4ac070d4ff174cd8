#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <initializer_list>
#include <span>

namespace roam {

// What a random stream is for. The numbers are part of every stored result: never reuse one.
enum class Purpose : uint8_t {
  kInitialWeights = 1,
  kPrefit = 2,
  kCmp = 3,
  kEnvironment = 4,
  kActionNoise = 5,
  kEncoder = 6,
  kJitter = 7,
  kCritic = 8,
  kShuffle = 9,
  kReplay = 10,
  kMember = 11,
  kContext = 12,
  kReward = 13,    // Whatever a reward draws for itself.
  kSampling = 14,  // From a replay.
};

// Hashes a run seed, a purpose and a place (epoch, trajectory, ...) into the seed of one stream.
// Neighbouring keys give unrelated streams.
uint64_t StreamSeed(uint64_t run_seed, Purpose purpose, std::initializer_list<int64_t> place = {});

// A xoshiro256++ generator. The distributions are written out because the standard library's may
// differ between its versions.
class Rng {
 public:
  explicit Rng(uint64_t seed = 0);

  uint64_t Bits() {
    const uint64_t result = std::rotl(state_[0] + state_[3], 23) + state_[0];
    const uint64_t shifted = state_[1] << 17U;
    state_[2] ^= state_[0];
    state_[3] ^= state_[1];
    state_[1] ^= state_[2];
    state_[0] ^= state_[3];
    state_[2] ^= shifted;
    state_[3] = std::rotl(state_[3], 45);
    return result;
  }

  // In [0, 1).
  double Uniform() { return static_cast<double>(Bits() >> 11U) * 0x1p-53; }
  double Uniform(double low, double high) { return low + (high - low) * Uniform(); }

  // In [0, count).
  int64_t Below(int64_t count) {
    return static_cast<int64_t>(Uniform(0, static_cast<double>(count)));
  }

  double Normal();

  // N(mean, deviation) conditioned on [low, high], which must hold `mean`.
  double TruncatedNormal(double mean, double deviation, double low, double high);

  // An index drawn in proportion to `weights`, which are not negative and not all zero.
  int Weighted(std::span<const double> weights);

 private:
  std::array<uint64_t, 4> state_{};
  double spare_normal_ = 0;
  bool has_spare_normal_ = false;
};

}  // namespace roam
