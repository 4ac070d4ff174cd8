#include "envserver/domain/evaluation_settings.h"

#include "absl/strings/str_cat.h"
#include "core/base/rollout/plan.h"

namespace roam {

EvaluationSpec ReadEvaluationSizes(Settings env, EvaluationSpec usual) {
  Settings settings = env.Section("evaluation");
  usual.episodes = settings.Integer("episodes", usual.episodes, Between(1, kMaxTrajectories));
  usual.group_size = settings.Integer("group_size", usual.group_size, Between(1, kMaxTrajectories));
  usual.horizon = settings.Integer("horizon", usual.horizon, Between(1, kMaxHorizon));
  usual.k = settings.Integer("k", usual.k, AtLeast(1));
  const int64_t particles = int64_t{usual.group_size} * usual.horizon;
  if (usual.k >= particles) {
    settings.Reject("k",
                    absl::StrCat("expected fewer than the ", particles,
                                 " particles of a group (group_size x horizon), got ", usual.k));
  }
  return usual;
}

}  // namespace roam
