#include "learner/optimisers/optimiser.h"

#include <map>

#include "learner/optimisers/ppo.h"
#include "learner/optimisers/trpo.h"

namespace roam {
namespace {

std::map<std::string, OptimiserRecipe (*)(Settings, const OptimiserDefaults&)> Optimisers() {
  return {{"ppo", ReadPpo}, {"trpo", ReadTrpo}};
}

}  // namespace

std::vector<std::string> OptimiserNames() {
  std::vector<std::string> names;
  for (const auto& [name, read] : Optimisers()) names.push_back(name);
  return names;
}

OptimiserRecipe ReadOptimiser(Settings settings, const OptimiserDefaults& usual) {
  return Optimisers().at(settings.Choice("optimiser", usual.name, OptimiserNames()))(settings,
                                                                                     usual);
}

}  // namespace roam
