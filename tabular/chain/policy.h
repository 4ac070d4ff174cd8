#pragma once

#include <span>
#include <vector>

#include "core/base/mdp/finite_mdp.h"
#include "tabular/linear/sparse.h"

namespace roam::tabular {

// A stationary Markov policy.
struct Policy {
  int actions = 0;
  Vector probabilities;  // [states, actions]

  static Policy Uniform(const FiniteMdp& mdp);
  // Each state's `weights` [pairs], rescaled to sum to one; uniform where they are all zero.
  static Policy Proportional(int actions, Vector weights);

  int states() const { return static_cast<int>(probabilities.size()) / actions; }
  std::span<const double> operator[](int state) const {
    return std::span(probabilities).subspan(static_cast<size_t>(state) * actions, actions);
  }

  // Gives every action `floor`, and shares out the rest as this policy does.
  Policy WithFloor(double floor) const;
  // Without the probabilities below `noise`, which an iterative solver leaves for zeros.
  Policy Without(double noise) const;

  bool operator==(const Policy&) const = default;
};

// The MDP in which a policy acts as its WithFloor() does in `mdp`.
FiniteMdp WithFloor(const FiniteMdp& mdp, double floor);

// The Markov chain of `policy`, with the MDP's start.
FiniteMdp Induce(const FiniteMdp& mdp, const Policy& policy);

// The distribution over pairs, given that over states.
Vector PairDistribution(const Vector& distribution, const Policy& policy);

// In nats.
double Entropy(std::span<const double> distribution);

double Dot(std::span<const double> a, std::span<const double> b);

}  // namespace roam::tabular
