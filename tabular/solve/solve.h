#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "tabular/solve/maxent.h"
#include "tabular/solve/surrogates.h"

namespace roam::tabular {

enum class Method : uint8_t { kInfinity, kFrobenius, kColumnSum, kDual, kMaxEnt };

// In the order of Method.
const std::vector<std::string>& MethodNames();

struct SolveOptions {
  Method method = Method::kDual;
  double xi = 0;
  double zeta = 1;
  std::optional<double> gamma = {};  // For the dual and MaxEnt.
  int iterations = MaxEntOptions().iterations;
  double maxent_tolerance = MaxEntOptions().tolerance;
  double frobenius_tolerance = SurrogateOptions().tolerance;
  std::stop_token stop = {};

  // InvalidArgument, naming the flag, on a value that does not suit the MDP or the method.
  absl::Status Validate(const FiniteMdp& mdp) const;
};

struct Solution {
  double objective = 0;  // What the policy attains.
  Policy policy;
  bool optimal = true;  // Within the method's tolerance.
  // For the dual and MaxEnt.
  std::optional<double> upper_bound = {};
  std::optional<double> gap = {};
  std::optional<int> iterations = {};
  std::vector<Member> mixture = {};
};

// Finds an exploration policy for a known MDP by any of the methods.
absl::StatusOr<Solution> Solve(const FiniteMdp& mdp, const SolveOptions& options);

}  // namespace roam::tabular
