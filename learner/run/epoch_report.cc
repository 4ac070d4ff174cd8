#include "learner/run/epoch_report.h"

#include <nlohmann/json.hpp>

#include "core/base/json.h"
#include "learner/entropy/risk.h"

namespace roam {

double EpochReport::EntropyMean() const { return Mean(update.batch.entropies); }

std::map<int, double> EpochReport::EntropyByCmp() const {
  std::map<int, std::vector<double>> entropies;
  for (size_t group = 0; group < draws.size(); ++group) {
    entropies[draws[group].cmp].push_back(update.batch.entropies[group]);
  }
  std::map<int, double> means;
  for (const auto& [cmp, values] : entropies) means[cmp] = Mean(values);
  return means;
}

double EpochReport::CoincidentShare() const {
  return static_cast<double>(update.batch.coincident) / static_cast<double>(steps);
}

std::string EpochReport::ToJsonLine(const EnvSpec& spec) const {
  Json line = {{"epoch", epoch}, {"env_steps", env_steps}, {"seconds", seconds}};
  if (update.returns) {
    line["average_return"] = update.returns->average_return();
    line["success_rate"] = update.returns->success_rate();
    line["episodes"] = update.returns->episodes;
  } else {
    line["entropy_mean"] = EntropyMean();
    line["entropy_var"] = update.var;
    line["entropy_cvar"] = update.cvar;
    for (const auto& [cmp, entropy] : EntropyByCmp())
      line["entropy_by_env"][spec.cmps[cmp].name] = entropy;
    line["coincident_particles"] = update.batch.coincident;
    line["coincident_share"] = CoincidentShare();
  }
  if (update.of_mixture) line["of_mixture"] = *update.of_mixture;
  if (update.predicted_cvar) line["predicted_cvar"] = *update.predicted_cvar;
  if (update.critic_error) line["critic_error"] = *update.critic_error;
  if (update.encoder_loss) line["encoder_loss"] = *update.encoder_loss;
  line.update(Json{{"kl", update.kl},
                   {"accepted_steps", update.accepted_steps},
                   {"rejected_steps", update.rejected_steps},
                   {"diverged_steps", diverged},
                   {"phase_seconds", update.phases},
                   {"peak_memory_bytes", peak_memory_bytes}});
  for (size_t i = 0; i < draws.size(); ++i) {
    const CmpSpec& cmp = spec.cmps[draws[i].cmp];
    Json group = {{"env", cmp.name}, {"entropy", update.batch.entropies[i]}};
    for (size_t p = 0; p < cmp.parameters.size(); ++p) {
      if (cmp.parameters[p].range.length() == 0) continue;
      group["parameters"][cmp.parameters[p].name] = draws[i].parameters[p];
    }
    line["groups"].push_back(std::move(group));
  }
  return line.dump() + "\n";
}

}  // namespace roam
