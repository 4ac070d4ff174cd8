#include "learner/run/epoch_report.h"

#include <nlohmann/json.hpp>

#include "core/base/json.h"
#include "learner/entropy/risk.h"

namespace roam {

std::map<int, double> EpochReport::EntropyByCmp() const {
  std::map<int, std::vector<double>> entropies;
  for (size_t group = 0; group < draws.size(); ++group) {
    entropies[draws[group].cmp].push_back(update.entropies[group]);
  }
  std::map<int, double> means;
  for (const auto& [cmp, values] : entropies) means[cmp] = Mean(values);
  return means;
}

std::string EpochReport::ToJsonLine(const EnvSpec& spec) const {
  Json line = {{"epoch", epoch}, {"env_steps", env_steps}, {"seconds", seconds}};
  for (const auto& [name, value] : update.metrics) {
    std::visit([&](auto number) { line[name] = number; }, value);
  }
  for (const auto& [cmp, entropy] : EntropyByCmp())
    line["entropy_by_env"][spec.cmps[cmp].name] = entropy;
  line.update(Json{{"diverged_steps", diverged},
                   {"phase_seconds", update.phases},
                   {"peak_memory_bytes", peak_memory_bytes}});
  for (size_t i = 0; i < draws.size(); ++i) {
    const CmpSpec& cmp = spec.cmps[draws[i].cmp];
    Json group = {{"env", cmp.name}, {"entropy", update.entropies[i]}};
    for (size_t p = 0; p < cmp.parameters.size(); ++p) {
      if (cmp.parameters[p].range.length() == 0) continue;
      group["parameters"][cmp.parameters[p].name] = draws[i].parameters[p];
    }
    line["groups"].push_back(std::move(group));
  }
  return line.dump() + "\n";
}

}  // namespace roam
