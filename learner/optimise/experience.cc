#include "learner/optimise/experience.h"

#include <algorithm>

#include "core/base/status.h"

namespace roam {
namespace {

Experience Allocate(const Lesson& lesson, int64_t policy_width, int64_t critic_width) {
  Experience experience;
  experience.firsts = {0};
  for (const Stretch& stretch : lesson.stretches) {
    experience.firsts.push_back(experience.steps() + stretch.steps);
  }
  const int64_t steps = experience.steps();
  experience.policy_inputs.Resize(steps, policy_width);
  experience.critic_inputs.Resize(steps + std::ssize(lesson.stretches), critic_width);
  experience.actions.resize(steps * lesson.batch.action_width);
  experience.rewards.resize(steps);
  if (lesson.teaching.empty()) experience.teaching_rows = FirstRows(steps);
  for (const int stretch : lesson.teaching) {
    for (int64_t row = experience.firsts[stretch]; row < experience.firsts[stretch + 1]; ++row) {
      experience.teaching_rows.push_back(row);
    }
  }
  return experience;
}

}  // namespace

absl::StatusOr<Experience> GatherExperience(const Lesson& lesson, const EnvSpec& spec,
                                            const PolicyWeights& policy,
                                            const PolicyWeights& critic,
                                            const CriticContext& context, ThreadPool& pool) {
  const Trajectories& batch = lesson.batch;
  Experience experience =
      Allocate(lesson, policy.architecture.InputWidth(), critic.architecture.InputWidth());
  ROAM_RETURN_IF_ERROR(EncodeForPolicy(lesson, policy, pool, experience));
  InputTable& of_critic = experience.critic_inputs;
  ROAM_RETURN_IF_ERROR(pool.ForEach(std::ssize(lesson.stretches), [&](int64_t index) {
    const Stretch& stretch = lesson.stretches[index];
    const int64_t first = experience.firsts[index];
    std::ranges::copy(Rows(batch.actions, batch.action_width, stretch.first_row, stretch.steps),
                      Rows(experience.actions, batch.action_width, first).begin());
    std::ranges::copy(lesson.rewards.subspan(stretch.first_row, stretch.steps),
                      experience.rewards.begin() + first);

    const std::vector<float> cmp =
        context.Describe(lesson.plan.DrawCmp(spec, stretch.trajectory / lesson.plan.group_size));
    InputStream critic_stream(critic);
    const auto tell_critic = [&](std::span<const float> observation, int t, int64_t row) {
      const std::span<float> inputs = Rows(of_critic.rows, of_critic.width, row);
      context.Write(cmp, 1.0 * t / batch.horizon, inputs.last(context.width()));
      return critic_stream.Next(observation, inputs);
    };
    for (int t = 0; t < stretch.steps; ++t) {
      const int64_t row = stretch.first_row + t;
      if (t > 0 && batch.endings[row - 1] != Ending::kNone) critic_stream.Forget();
      const auto observation = Rows(batch.observations, batch.observation_width, row);
      ROAM_RETURN_IF_ERROR(tell_critic(observation, t, first + t));
    }
    return tell_critic(Rows(batch.next_observations, batch.observation_width, stretch.last_row()),
                       stretch.steps, experience.steps() + index);
  }));
  return experience;
}

absl::Status EncodeForPolicy(const Lesson& lesson, const PolicyWeights& policy, ThreadPool& pool,
                             Experience& experience) {
  const Trajectories& batch = lesson.batch;
  InputTable& inputs = experience.policy_inputs;
  return pool.ForEach(std::ssize(lesson.stretches), [&](int64_t index) {
    const Stretch& stretch = lesson.stretches[index];
    InputStream stream(policy);
    for (int t = 0; t < stretch.steps; ++t) {
      const int64_t from = stretch.first_row + t;
      const int64_t to = experience.firsts[index] + t;
      inputs.fresh[to] = stream.fresh() ? 1 : 0;
      ROAM_RETURN_IF_ERROR(stream.Next(Rows(batch.observations, batch.observation_width, from),
                                       Rows(inputs.rows, inputs.width, to)));
      if (batch.endings[from] != Ending::kNone) stream.Forget();
    }
    return absl::OkStatus();
  });
}

}  // namespace roam
