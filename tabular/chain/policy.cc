#include "tabular/chain/policy.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace roam::tabular {
namespace {

void AddScaled(std::span<const Successor> successors, double weight, int state, int action,
               std::vector<MdpEntry>& entries) {
  if (weight <= 0) return;
  for (const auto& [next, probability] : successors) {
    entries.push_back({state, action, next, weight * probability});
  }
}

// Mixtures of an MDP's rows are valid rows.
FiniteMdp Remake(const FiniteMdp& mdp, int actions, std::vector<MdpEntry> entries) {
  FiniteMdp made = FiniteMdp::Make(mdp.states(), actions, std::move(entries)).value();
  made.SetInitial(mdp.initial()).IgnoreError();
  return made;
}

}  // namespace

Policy Policy::Uniform(const FiniteMdp& mdp) {
  return {.actions = mdp.actions(), .probabilities = Vector(mdp.pairs(), 1.0 / mdp.actions())};
}

Policy Policy::Proportional(int actions, Vector weights) {
  for (auto row = weights.begin(); row != weights.end(); row += actions) {
    const double sum = std::accumulate(row, row + actions, 0.0);
    for (double& weight : std::span(row, actions)) weight = sum > 0 ? weight / sum : 1.0 / actions;
  }
  return {.actions = actions, .probabilities = std::move(weights)};
}

Policy Policy::WithFloor(double floor) const {
  Policy floored = *this;
  const double rest = std::max(0.0, 1 - actions * floor);
  for (double& probability : floored.probabilities) probability = floor + rest * probability;
  return floored;
}

Policy Policy::Without(double noise) const {
  Vector kept = probabilities;
  std::ranges::replace_if(kept, [noise](double probability) { return probability < noise; }, 0);
  return Proportional(actions, std::move(kept));
}

FiniteMdp WithFloor(const FiniteMdp& mdp, double floor) {
  if (floor == 0) return mdp;
  const FiniteMdp random = Induce(mdp, Policy::Uniform(mdp));
  const double forced = std::min(1.0, mdp.actions() * floor);
  std::vector<MdpEntry> entries;
  for (int state = 0; state < mdp.states(); ++state) {
    for (int action = 0; action < mdp.actions(); ++action) {
      AddScaled(random.Successors(state), forced, state, action, entries);
      AddScaled(mdp.Successors(state, action), 1 - forced, state, action, entries);
    }
  }
  return Remake(mdp, mdp.actions(), std::move(entries));
}

FiniteMdp Induce(const FiniteMdp& mdp, const Policy& policy) {
  std::vector<MdpEntry> entries;
  for (int state = 0; state < mdp.states(); ++state) {
    for (int action = 0; action < mdp.actions(); ++action) {
      AddScaled(mdp.Successors(state, action), policy[state][action], state, 0, entries);
    }
  }
  return Remake(mdp, 1, std::move(entries));
}

Vector PairDistribution(const Vector& distribution, const Policy& policy) {
  Vector shares = policy.probabilities;
  for (size_t pair = 0; pair < shares.size(); ++pair) {
    shares[pair] *= distribution[pair / policy.actions];
  }
  return shares;
}

double Entropy(std::span<const double> distribution) {
  double entropy = 0;
  for (const double share : distribution) {
    if (share > 0) entropy -= share * std::log(share);
  }
  return std::max(0.0, entropy);
}

double Dot(std::span<const double> a, std::span<const double> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

}  // namespace roam::tabular
