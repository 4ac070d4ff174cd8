#include "tests/tabular/mdps.h"

#include <utility>

namespace roam::tabular {

FiniteMdp Named(const std::string& name) { return Must(LoadMdp(name)).mdp; }

FiniteMdp Chain(const std::vector<Vector>& rows) {
  const auto states = static_cast<int>(rows.size());
  std::vector<MdpEntry> entries;
  for (int state = 0; state < states; ++state) {
    for (int next = 0; next < states; ++next)
      entries.push_back({state, 0, next, rows[state][next]});
  }
  return Must(FiniteMdp::Make(states, 1, std::move(entries)));
}

int Below(int limit, Rng& rng) { return static_cast<int>(rng.Uniform() * limit); }

Vector RandomShares(int size, Rng& rng) {
  Vector shares(size);
  for (double& share : shares) {
    const double draw = rng.Uniform(0.05, 1);
    share = draw * draw * draw;
  }
  return Policy::Proportional(size, std::move(shares)).probabilities;
}

FiniteMdp RandomMdp(int states, int actions, int branches, Rng& rng) {
  std::vector<MdpEntry> entries;
  for (int pair = 0; pair < states * actions; ++pair) {
    for (const double share : RandomShares(1 + Below(branches, rng), rng)) {
      entries.push_back({pair / actions, pair % actions, Below(states, rng), share});
    }
  }
  return Must(FiniteMdp::Make(states, actions, std::move(entries)));
}

Policy RandomPolicy(const FiniteMdp& mdp, Rng& rng) {
  return Policy::Proportional(mdp.actions(), RandomShares(mdp.pairs(), rng));
}

}  // namespace roam::tabular
