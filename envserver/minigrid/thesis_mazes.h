#pragma once

#include <string>
#include <vector>

#include "envserver/minigrid/maze.h"

namespace roam {

// The two mazes of thesis 9.7.6, as an `env.cmps` list in JSON.
std::string ThesisCmps();

// The goals of the thesis on that map. Empty for any other map.
std::vector<Cell> ThesisGoals(const std::vector<std::string>& rows);

}  // namespace roam
