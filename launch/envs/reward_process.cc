#include "launch/envs/reward_process.h"

#include "core/base/config/key_error.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "launch/envs/trust.h"
#include "launch/security.h"

namespace roam {

absl::StatusOr<RewardProcess> RewardProcess::Start(const RunConfig& config, const EnvSite& site,
                                                   const std::stop_token& stop) {
  RewardProcess process;
  const std::string name = config.OwnReward();
  if (name.empty()) return process;
  ROAM_ASSIGN_OR_RETURN(const auto folders, site.FoldersFor({.reward = name}));
  // Other users of this machine can reach loopback too.
  process.server = {.name = name, .address = {}, .token = RandomToken()};
  Child::Command command =
      PythonCommand({"roam_rl.reward", name}, folders, SecurityVariables(process.server.token));
  ROAM_ASSIGN_OR_RETURN(process.child, Child::Start(command));
  const std::optional<std::string> line = process.child->ReadLine(stop);
  if (stop.stop_requested()) return Interrupted();
  if (!line) {
    return KeyError(
        config.finetuning() ? config.finetune.entry()->key + ".reward" : "algorithm.reward",
        absl::StrCat("Python could not load ", Quoted(name),
                     "; see above. It needs roam_rl in the interpreter that ROAM_PYTHON "
                     "names, by default python3"));
  }
  ROAM_ASSIGN_OR_RETURN(process.server.address, Address::Parse(*line));
  return process;
}

}  // namespace roam
