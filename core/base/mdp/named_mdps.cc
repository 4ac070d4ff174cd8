#include "core/base/mdp/named_mdps.h"

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include "core/base/mdp/knight_quest.h"

namespace roam {
namespace {

constexpr double kSlip = 0.1;
// Right, down, left, up.
constexpr std::array<StateCell, 4> kMoves = {{{0, 1}, {1, 0}, {0, -1}, {-1, 0}}};

using Rule = std::function<std::vector<Successor>(int state, int action)>;

FiniteMdp FromRule(int states, int actions, int start, const Rule& rule) {
  std::vector<MdpEntry> entries;
  for (int state = 0; state < states; ++state) {
    for (int action = 0; action < actions; ++action) {
      for (const auto& [next, probability] : rule(state, action)) {
        entries.push_back({state, action, next, probability});
      }
    }
  }
  FiniteMdp mdp = FiniteMdp::Make(states, actions, std::move(entries)).value();
  mdp.SetStart(start).IgnoreError();
  return mdp;
}

// Action 0 leads to `first` and action 1 to `second`, unless it slips.
std::vector<Successor> Either(int action, int first, int second, double slip) {
  return {{first, action == 0 ? 1 - slip : slip}, {second, action == 0 ? slip : 1 - slip}};
}

DescribedMdp SingleChain() {
  return {FromRule(10, 2, 0, [](int state, int action) {
    return Either(action, std::min(state + 1, 9), 0, kSlip);
  })};
}

DescribedMdp DoubleChain() {
  return {FromRule(19, 2, 9, [](int state, int action) {
    if (state == 9) return Either(action, 10, 8, kSlip);
    return Either(action, std::clamp(state < 9 ? state - 1 : state + 1, 0, 18), 9, kSlip);
  })};
}

DescribedMdp FourRooms() {
  constexpr std::array<std::string_view, 11> kMap = {
      ".....#.....", ".....#.....", "...........", ".....#.....", ".....#.....", "#.####.....",
      ".....###.##", ".....#.....", ".....#.....", "...........", ".....#....."};
  std::vector<StateCell> cells;
  for (int row = 0; row < std::ssize(kMap); ++row) {
    for (int column = 0; column < std::ssize(kMap[row]); ++column) {
      if (kMap[row][column] == '.') cells.push_back({row, column});
    }
  }
  const auto move = [&](int state, int action) -> std::vector<Successor> {
    const auto found = std::ranges::find_if(cells, [&](const StateCell& cell) {
      return cell.row == cells[state].row + kMoves[action].row &&
             cell.column == cells[state].column + kMoves[action].column;
    });
    return {{found == cells.end() ? state : static_cast<int>(found - cells.begin()), 1}};
  };
  return {.mdp = FromRule(static_cast<int>(cells.size()), 4, 0, move), .cells = cells};
}

// The wind and the pits keep every policy from spreading evenly, so no program is trivial here.
DescribedMdp WindyGrid() {
  constexpr int kSide = 100;
  std::vector<StateCell> cells;
  for (int row = 0; row < kSide; ++row) {
    for (int column = 0; column < kSide; ++column) cells.push_back({row, column});
  }
  const auto move = [&](int state, int action) -> std::vector<Successor> {
    const StateCell here = cells[state];
    if (here.row % 20 == 10 && here.column % 20 == 10) return {{0, 1}};
    const auto towards = [&](const StateCell& step) {
      return std::clamp(here.row + step.row, 0, kSide - 1) * kSide +
             std::clamp(here.column + step.column, 0, kSide - 1);
    };
    return {{towards(kMoves[action]), 0.8}, {towards(kMoves[1]), 0.15}, {towards(kMoves[0]), 0.05}};
  };
  return {.mdp = FromRule(kSide * kSide, 4, 0, move), .cells = cells};
}

DescribedMdp Explore(double slip) {
  const auto move = [slip](int state, int action) {
    return Either(action, std::max(state - 1, 0), std::min(state + 1, 2), slip);
  };
  return {.mdp = FromRule(3, 2, 1, move), .trial = {.length = 6}};
}

DescribedMdp Risk() {
  const auto invest = [](int /*state*/, int action) -> std::vector<Successor> {
    if (action == 0) return {{0, 1}};
    return {{1, 0.4}, {2, 0.6}};
  };
  return {.mdp = FromRule(3, 2, 2, invest),
          .trial = {.goal = TrialGoal::kCvar, .length = 5, .rewards = {0.4, 0, 1}, .alpha = 0.4}};
}

DescribedMdp Imitate() {
  return {.mdp = FromRule(2, 2, 0, [](int, int action) { return Either(action, 0, 1, 0); }),
          .trial = {.goal = TrialGoal::kKl, .length = 12, .target = {1.0 / 3, 2.0 / 3}}};
}

}  // namespace

const std::vector<NamedMdp>& NamedMdps() {
  static const std::vector<NamedMdp> kMdps = {
      {"single-chain", "10 states: climb, or fall to the start", SingleChain},
      {"double-chain", "19 states: two such chains that share their start", DoubleChain},
      {"knight-quest", "360 states: mine gold, buy a key and pass the dragon", KnightQuest},
      {"four-rooms", "104 states: four rooms of cells, without slips", FourRooms},
      {"windy-grid", "10,000 states: a grid with wind, and pits that lead to the start", WindyGrid},
      {"explore", "3 states in a line: visit them evenly in one trial", [] { return Explore(0); }},
      {"explore-slip", "The same, with one action in ten flipped", [] { return Explore(kSlip); }},
      {"risk", "3 states: a safe and a risky investment, judged by CVaR", Risk},
      {"imitate", "2 states: match an expert's frequencies in one trial", Imitate}};
  return kMdps;
}

std::vector<std::string> MdpNames() {
  std::vector<std::string> names;
  for (const NamedMdp& named : NamedMdps()) names.emplace_back(named.name);
  return names;
}

std::optional<DescribedMdp> FindMdp(std::string_view name) {
  const auto found = std::ranges::find(NamedMdps(), name, &NamedMdp::name);
  if (found == NamedMdps().end()) return std::nullopt;
  return found->make();
}

}  // namespace roam
