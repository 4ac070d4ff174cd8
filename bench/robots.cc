#include "bench/robots.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/numbers.h"
#include "bench/slow_server.h"
#include "core/base/floats.h"
#include "core/base/random.h"
#include "core/base/status.h"
#include "core/base/system/machine.h"
#include "core/base/system/stopwatch.h"
#include "core/base/system/thread_pool.h"
#include "envserver/mujoco/model_files.h"
#include "launch/process/child.h"

namespace roam {
namespace {

// As in the preset.
constexpr int kHorizon = 500;
constexpr int kFrameSkip = 5;
constexpr int kEpisodesPerCore = 10;
constexpr int kRobotRounds = 3;

// With the actions of an untrained policy, drawn beforehand: what a step costs depends on contacts.
absl::StatusOr<double> BareRate(const mjModel& model, int cores) {
  const int episodes = kEpisodesPerCore * cores;
  std::vector<mjtNum> actions(model.nu * kHorizon * episodes);
  Rng rng(1);
  for (mjtNum& action : actions) action = std::clamp(std::exp(-0.5) * rng.Normal(), -1.0, 1.0);
  ThreadPool pool(cores);
  const Stopwatch stopwatch;
  ROAM_RETURN_IF_ERROR(pool.ForEach(episodes, [&](int64_t episode) {
    const DataPtr data(mj_makeData(&model));
    for (int step = 0; step < kHorizon; ++step) {
      std::ranges::copy(Rows(actions, model.nu, episode * kHorizon + step), data->ctrl);
      for (int i = 0; i < kFrameSkip; ++i) mj_step(&model, data.get());
    }
    return absl::OkStatus();
  }));
  return episodes * kHorizon / stopwatch.Seconds();
}

absl::StatusOr<double> EnvPoolRate(const std::string& python, int cores) {
  ROAM_ASSIGN_OR_RETURN(const std::unique_ptr<Child> child,
                        Child::Start({.program = python,
                                      .words = {python, ROAM_ENVPOOL_SCRIPT, "--envs",
                                                absl::StrCat(kEpisodesPerCore * cores), "--threads",
                                                absl::StrCat(cores), "--seconds", "2"}}));
  double rate = 0;
  if (!absl::SimpleAtod(child->ReadLine().value_or(""), &rate))
    return absl::InternalError("EnvPool's benchmark failed");
  return rate;
}

std::string PerSecond(double rate) { return absl::StrFormat("%.0f steps/s", rate); }

}  // namespace

absl::Status MeasureRobots(const Trainings& trainings, Findings& findings) {
  ROAM_ASSIGN_OR_RETURN(const LoadedModel ant, LoadBuiltInModel("ant.xml"));
  const int cores = UsableCores();
  const int episodes = kEpisodesPerCore * cores;
  const std::string python = Variable("ROAM_ENVPOOL_PYTHON");
  const auto train = [&](int actors, Epochs& epochs, const std::vector<std::string>& flags = {}) {
    return trainings.Train(
        "ant",
        {"epochs=3", "logging.noise_episodes=0", "algorithm.max_steps=1",
         "logging={heatmap_every: 0, heatmap_episodes: 1}", absl::StrCat("actors=", actors),
         absl::StrCat("rollout.trajectories=", episodes)},
        epochs, flags);
  };

  ROAM_ASSIGN_OR_RETURN(const auto near_server, SlowServer::Start(0));
  ROAM_ASSIGN_OR_RETURN(const auto far_server, SlowServer::Start(2e-3));

  // They take turns, so that a slow spell hits them alike.
  std::vector<double> bare;
  std::vector<double> envpool;
  Epochs many_actors;
  Epochs near;
  Epochs far;
  Epochs one_actor;
  Epochs embedded;
  for (int round = 0; round < kRobotRounds; ++round) {
    ROAM_ASSIGN_OR_RETURN(bare.emplace_back(), BareRate(*ant.model, cores));
    ROAM_RETURN_IF_ERROR(train(cores, many_actors));
    ROAM_ASSIGN_OR_RETURN(bare.emplace_back(), BareRate(*ant.model, cores));
    ROAM_RETURN_IF_ERROR(train(cores, near, {"--envserver", near_server->address()}));
    ROAM_RETURN_IF_ERROR(train(cores, far, {"--envserver", far_server->address()}));
    ROAM_RETURN_IF_ERROR(train(1, one_actor));
    ROAM_RETURN_IF_ERROR(train(0, embedded));
    if (python.empty()) continue;
    ROAM_ASSIGN_OR_RETURN(envpool.emplace_back(), EnvPoolRate(python, cores));
  }

  const auto rate = [&](const Epochs& epochs) {
    return episodes * kHorizon / epochs.Phase("rollout");
  };
  const auto note = [&](const std::string& work, double steps_per_second) {
    findings.Note(work, absl::StrFormat("%.0f%%", 100 * steps_per_second / Median(bare)),
                  PerSecond(steps_per_second));
  };
  note("Ant, bare mj_step loop", Median(bare));
  findings.AtLeast("Ant, an actor and env server a core", 100 * rate(many_actors) / Median(bare),
                   90, "%", PerSecond(rate(many_actors)));
  findings.AtLeast("Ant, 2 ms more a round trip, against none", 100 * rate(far) / rate(near), 85,
                   "%", PerSecond(rate(far)));
  note("Ant, one actor and env server", rate(one_actor));
  note("Ant, embedded", rate(embedded));
  if (envpool.empty()) {
    findings.Note("Ant, EnvPool, without a policy", "-", "not run: ROAM_ENVPOOL_PYTHON is not set");
  } else {
    note("Ant, EnvPool, without a policy", Median(envpool));
  }
  return absl::OkStatus();
}

}  // namespace roam
