#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/mdp/finite_mdp.h"

namespace roam {

// How a trial's state frequencies d are judged (thesis table 4.1).
enum class TrialGoal : uint8_t {
  kEntropy,  // The mean of H(d).
  kKl,       // The mean of KL(d || target); lower is better.
  kCvar,     // The mean of the lowest share alpha of the returns rewards . d.
};

struct TrialTask {
  TrialGoal goal = TrialGoal::kEntropy;
  int length = 0;  // States in a trial, the start included; 0 if the MDP suggests none.
  std::vector<double> target = {};
  std::vector<double> rewards = {};
  double alpha = 0.4;
};

// Where a state is drawn.
struct StateCell {
  int row = 0;
  int column = 0;
};

// An MDP and what is known about its use.
struct DescribedMdp {
  FiniteMdp mdp;
  TrialTask trial = {};
  std::vector<StateCell> cells = {};  // By state; empty unless the states lie on a map.
};

struct NamedMdp {
  std::string_view name;
  std::string_view summary;
  DescribedMdp (*make)();
};

const std::vector<NamedMdp>& NamedMdps();
std::vector<std::string> MdpNames();
std::optional<DescribedMdp> FindMdp(std::string_view name);

}  // namespace roam
