#include "envserver/minigrid/thesis_mazes.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace roam {
namespace {

// clang-format off
std::vector<std::string> EasyMap() {
  return {
      "##################",
      "#..........###...#",
      "#..........#.....#",
      "#..........#.....#",
      "#...###..........#",
      "#..........#.....#",
      "#...##.....###.###",
      "#....##..........#",
      "#....#...........#",
      "#................#",
      "#................#",
      "#...........###..#",
      "#................#",
      "#....#..#........#",
      "#................#",
      "#................#",
      "#>...............#",
      "##################",
  };
}

std::vector<std::string> AdverseMap() {
  return {
      "##########",
      "#.D......#",
      "#.#......#",
      "#.#....###",
      "#.#......#",
      "#.#......#",
      "#.#......#",
      "#.#......#",
      "#>#......#",
      "##########",
  };
}
// clang-format on

std::string AsJson(const std::vector<std::string>& rows) {
  return absl::StrCat("[\"", absl::StrJoin(rows, "\", \""), "\"]");
}

}  // namespace

std::string ThesisCmps() {
  return absl::StrCat(R"([{"name": "easy", "weight": 0.8, "map": )", AsJson(EasyMap()),
                      R"(}, {"name": "adverse", "weight": 0.2, "reversed": true, "map": )",
                      AsJson(AdverseMap()), "}]");
}

std::vector<Cell> ThesisGoals(const std::vector<std::string>& rows) {
  if (rows == EasyMap()) {
    return {{.x = 2, .y = 1},  {.x = 4, .y = 3},   {.x = 9, .y = 3},  {.x = 14, .y = 3},
            {.x = 12, .y = 5}, {.x = 9, .y = 6},   {.x = 4, .y = 8},  {.x = 14, .y = 8},
            {.x = 7, .y = 10}, {.x = 16, .y = 10}, {.x = 4, .y = 13}, {.x = 9, .y = 13},
            {.x = 14, .y = 13}};
  }
  if (rows == AdverseMap()) {
    return {{.x = 6, .y = 8}, {.x = 8, .y = 1}, {.x = 4, .y = 3}, {.x = 8, .y = 4},
            {.x = 4, .y = 6}, {.x = 7, .y = 6}, {.x = 3, .y = 8}, {.x = 5, .y = 1},
            {.x = 6, .y = 3}, {.x = 3, .y = 4}, {.x = 7, .y = 4}, {.x = 5, .y = 5},
            {.x = 5, .y = 7}};
  }
  return {};
}

}  // namespace roam
