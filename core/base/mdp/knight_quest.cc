#include "core/base/mdp/knight_quest.h"

#include <algorithm>
#include <array>
#include <compare>
#include <utility>
#include <vector>

namespace roam {
namespace {

constexpr int kSide = 4;
constexpr int kDragonPlaces = 3;
constexpr int kActions = 8;
constexpr int kCollect = 4;
constexpr int kBuyKey = 5;
constexpr int kBuyArmour = 6;
constexpr StateCell kPrincess = {0, 0};
constexpr StateCell kTown = {0, 3};
constexpr StateCell kMine = {3, 1};
constexpr std::array<StateCell, 4> kHeroMoves = {{{0, 1}, {1, 0}, {0, -1}, {-1, 0}}};
constexpr std::array<StateCell, kDragonPlaces> kLairs = {{{0, 1}, {1, 0}, {1, 1}}};
constexpr std::array<std::array<double, kDragonPlaces>, kDragonPlaces> kDragonMoves = {
    {{0.4, 0, 0.6}, {0, 0.4, 0.6}, {0.4, 0.2, 0.4}}};

// States are numbered in the order of these fields.
struct Quest {
  int row = kTown.row;
  int column = kTown.column;
  bool gold = false;
  int dragon = 0;
  bool armour = false;
  bool key = false;

  bool At(const StateCell& cell) const { return row == cell.row && column == cell.column; }
  bool Over() const { return (At(kLairs[dragon]) && !armour) || (At(kPrincess) && key); }
  auto operator<=>(const Quest&) const = default;
};

std::vector<Quest> AllQuests() {
  std::vector<Quest> quests;
  for (int cell = 0; cell < kSide * kSide; ++cell) {
    for (const bool gold : {false, true}) {
      for (int dragon = 0; dragon < kDragonPlaces; ++dragon) {
        for (int items = 0; items < 4; ++items) {
          const Quest quest{cell / kSide, cell % kSide, gold, dragon, items >= 2, items % 2 == 1};
          if (!quest.Over()) quests.push_back(quest);
        }
      }
    }
  }
  return quests;
}

// What the action does if it works, and the chance of that.
std::pair<Quest, double> Attempt(Quest quest, int action) {
  if (action < kCollect) {
    quest.row = std::clamp(quest.row + kHeroMoves[action].row, 0, kSide - 1);
    quest.column = std::clamp(quest.column + kHeroMoves[action].column, 0, kSide - 1);
    return {quest, quest.armour ? 0.5 : 1};
  }
  if (action == kCollect && quest.At(kMine)) {
    quest.gold = true;
    return {quest, quest.armour ? 0.01 : 1};
  }
  if ((action == kBuyKey || action == kBuyArmour) && quest.At(kTown) && quest.gold) {
    quest.gold = false;
    (action == kBuyKey ? quest.key : quest.armour) = true;
  }
  return {quest, 1};
}

std::vector<std::pair<Quest, double>> Outcomes(const Quest& quest, int action) {
  // The original implementation stops the dragon too in this case.
  if (action == kCollect && quest.armour && !quest.At(kMine)) return {{quest, 1}};
  const auto [changed, chance] = Attempt(quest, action);
  std::vector<std::pair<Quest, double>> outcomes;
  for (auto [next, share] : {std::pair(changed, chance), std::pair(quest, 1 - chance)}) {
    for (next.dragon = 0; next.dragon < kDragonPlaces; ++next.dragon) {
      const double probability = share * kDragonMoves[quest.dragon][next.dragon];
      if (!next.Over()) {
        outcomes.emplace_back(next, probability);
        continue;
      }
      for (int dragon = 0; dragon < kDragonPlaces; ++dragon) {
        outcomes.emplace_back(Quest{.dragon = dragon}, probability / kDragonPlaces);
      }
    }
  }
  return outcomes;
}

}  // namespace

DescribedMdp KnightQuest() {
  const std::vector<Quest> quests = AllQuests();
  const auto number = [&](const Quest& quest) {
    return static_cast<int>(std::ranges::lower_bound(quests, quest) - quests.begin());
  };
  std::vector<MdpEntry> entries;
  std::vector<StateCell> cells;
  for (const Quest& quest : quests) {
    cells.push_back({quest.row, quest.column});
    for (int action = 0; action < kActions; ++action) {
      for (const auto& [next, probability] : Outcomes(quest, action)) {
        entries.push_back({number(quest), action, number(next), probability});
      }
    }
  }
  std::vector<double> initial(quests.size());
  for (int dragon = 0; dragon < kDragonPlaces; ++dragon) {
    initial[number({.dragon = dragon})] = 1.0 / kDragonPlaces;
  }
  FiniteMdp mdp =
      FiniteMdp::Make(static_cast<int>(quests.size()), kActions, std::move(entries)).value();
  mdp.SetInitial(std::move(initial)).IgnoreError();
  return {.mdp = std::move(mdp), .cells = std::move(cells)};
}

}  // namespace roam
