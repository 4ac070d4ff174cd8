#include "tabular/chain/structure.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace roam::tabular {
namespace {

// Numbers the strongly connected components, by Tarjan's method on a stack of its own.
std::vector<int> StrongComponents(const Graph& graph) {
  std::vector<int> component(graph.size(), -1);
  std::vector<int> order(graph.size(), -1);
  std::vector<int> lowest(graph.size());
  std::vector<int> open;
  std::vector<std::pair<int, size_t>> path;  // A state, and its next edge.
  int entered = 0;
  int found = 0;
  const auto enter = [&](int state) {
    order[state] = lowest[state] = entered++;
    open.push_back(state);
    path.emplace_back(state, 0);
  };
  for (int root = 0; root < std::ssize(graph); ++root) {
    if (order[root] < 0) enter(root);
    while (!path.empty()) {
      const int state = path.back().first;
      if (path.back().second < graph[state].size()) {
        const int next = graph[state][path.back().second++];
        if (order[next] < 0) {
          enter(next);
        } else if (component[next] < 0) {
          lowest[state] = std::min(lowest[state], order[next]);
        }
        continue;
      }
      path.pop_back();
      if (lowest[state] < order[state]) {
        lowest[path.back().first] = std::min(lowest[path.back().first], lowest[state]);
        continue;
      }
      for (; component[state] < 0; open.pop_back()) component[open.back()] = found;
      ++found;
    }
  }
  return component;
}

std::vector<int> StepsFrom(const Graph& graph, std::vector<int> queue) {
  std::vector<int> steps(graph.size(), -1);
  for (const int state : queue) steps[state] = 0;
  for (size_t i = 0; i < queue.size(); ++i) {
    for (const int next : graph[queue[i]]) {
      if (steps[next] >= 0) continue;
      steps[next] = steps[queue[i]] + 1;
      queue.push_back(next);
    }
  }
  return steps;
}

bool Leaves(const FiniteMdp& mdp, int state, int action, const std::vector<int>& component) {
  return std::ranges::any_of(mdp.Successors(state, action), [&](const Successor& next) {
    return component[next.state] != component[state];
  });
}

}  // namespace

Graph GraphOf(const FiniteMdp& mdp, const std::vector<bool>& allowed) {
  Graph graph(mdp.states());
  for (int state = 0; state < mdp.states(); ++state) {
    std::vector<int>& edges = graph[state];
    for (int action = 0; action < mdp.actions(); ++action) {
      if (!allowed.empty() && !allowed[mdp.Pair(state, action)]) continue;
      for (const Successor& next : mdp.Successors(state, action)) edges.push_back(next.state);
    }
    std::ranges::sort(edges);
    edges.erase(std::ranges::unique(edges).begin(), edges.end());
  }
  return graph;
}

std::vector<int> StartStates(const FiniteMdp& mdp) {
  std::vector<int> starts;
  for (int state = 0; state < mdp.states(); ++state) {
    if (mdp.initial()[state] > 0) starts.push_back(state);
  }
  return starts;
}

std::vector<int> StepsFromStart(const FiniteMdp& mdp, const std::vector<bool>& allowed) {
  return StepsFrom(GraphOf(mdp, allowed), StartStates(mdp));
}

std::vector<std::vector<int>> ClosedClasses(const FiniteMdp& chain) {
  const std::vector<int> component = StrongComponents(GraphOf(chain));
  std::vector<std::vector<int>> classes(std::ranges::max(component) + 1);
  for (int state = 0; state < chain.states(); ++state) classes[component[state]].push_back(state);
  std::erase_if(classes, [&](const std::vector<int>& members) {
    return std::ranges::any_of(members, [&](int s) { return Leaves(chain, s, 0, component); });
  });
  return classes;
}

int Period(const FiniteMdp& chain, int state) {
  const Graph graph = GraphOf(chain);
  const std::vector<int> steps = StepsFrom(graph, {state});
  int period = 0;
  for (int from = 0; from < chain.states(); ++from) {
    if (steps[from] < 0) continue;
    for (const int next : graph[from]) period = std::gcd(period, steps[from] + 1 - steps[next]);
  }
  return period;
}

EndComponents FindEndComponents(const FiniteMdp& mdp) {
  EndComponents found{.allowed = std::vector(mdp.pairs(), true), .component = {}};
  for (bool changed = true; changed;) {
    changed = false;
    found.component = StrongComponents(GraphOf(mdp, found.allowed));
    for (int state = 0; state < mdp.states(); ++state) {
      for (int action = 0; action < mdp.actions(); ++action) {
        const int pair = mdp.Pair(state, action);
        if (!found.allowed[pair] || !Leaves(mdp, state, action, found.component)) continue;
        found.allowed[pair] = false;
        changed = true;
      }
    }
  }
  return found;
}

}  // namespace roam::tabular
