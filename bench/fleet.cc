#include "bench/fleet.h"

#include <future>

#include "actor/embedded_source.h"
#include "bench/learner_process.h"
#include "bench/simulated_actor.h"
#include "core/base/status.h"
#include "core/base/system/wait.h"
#include "core/rpc/chunks.h"
#include "core/rpc/connection.h"
#include "core/rpc/metrics.h"
#include "envserver/local_envs.h"
#include "envserver/service.h"

namespace roam {
namespace {

constexpr double kSleepSeconds = 0.02;

// Stands for a slow simulator on another machine: it takes time, but no processor.
class Sleeper final : public Domain, public Simulation {
 public:
  EnvSpec Describe() const override {
    EnvSpec spec;
    spec.observation = spec.action = Space::Cube(1, 1);
    spec.features = {"x"};
    spec.cmps = {{.name = "sleeper"}};
    spec.evaluation = {.episodes = 1, .group_size = 1, .horizon = 2, .k = 1, .features = {0}};
    return spec;
  }
  std::unique_ptr<Simulation> NewSimulation(const std::string& /*task*/) const override {
    return std::make_unique<Sleeper>();
  }

  void Reset(const CmpDraw& /*draw*/, Rng& /*rng*/) override { position_ = 0; }
  StepOutcome Step(std::span<const float> action, Rng& /*rng*/) override {
    Pause(kSleepSeconds, {});
    position_ = (position_ + action[0]) / 2;
    return {};
  }
  void Observe(std::span<float> observation, std::span<float> features) const override {
    observation[0] = features[0] = position_;
  }

 private:
  float position_ = 0;
};

std::unique_ptr<Domain> ReadSleeper(Settings /*env*/) { return std::make_unique<Sleeper>(); }

// Of 32 shards of 25 steps.
absl::StatusOr<double> RolloutSeconds(const Trainings& trainings, const Address& envserver,
                                      int actors, int epochs) {
  ROAM_ASSIGN_OR_RETURN(
      const LearnerProcess learner,
      LearnerProcess::Start(
          trainings,
          {"env={type: sleeper}",
           "rollout={trajectories: 32, horizon: 25, group_size: 4, shard_size: 1}",
           "policy.prefit.steps=0", "algorithm.max_steps=1", absl::StrCat("epochs=", epochs)}));
  std::vector<std::unique_ptr<Child>> children(actors);
  for (std::unique_ptr<Child>& child : children) {
    ROAM_ASSIGN_OR_RETURN(
        child, Child::Start({.program = trainings.roam,
                             .words = {"roam", "actor", "--learner", learner.address().ToString(),
                                       "--envserver", envserver.ToString()}}));
  }
  ROAM_ASSIGN_OR_RETURN(const Epochs done, learner.Finish());
  return done.Phase("rollout");
}

absl::Status MeasureSpeedUp(const Trainings& trainings, Findings& findings) {
  LocalEnvs envs({{.name = "sleeper", .summary = "", .read = ReadSleeper}});
  Metrics metrics("envserver");
  const std::shared_ptr<grpc::Service> service = MakeEnvService(envs, metrics);
  ROAM_ASSIGN_OR_RETURN(const auto server,
                        RpcServer::Start({.host = "127.0.0.1", .port = 0}, *service));
  ROAM_ASSIGN_OR_RETURN(const double one, RolloutSeconds(trainings, server->address(), 1, 1));
  // The first epochs start before all the actors have.
  ROAM_ASSIGN_OR_RETURN(const double sixteen, RolloutSeconds(trainings, server->address(), 16, 9));
  findings.AtLeast("Rollouts of a sleeping simulator, 16 actors", one / sixteen, 14, "x one",
                   absl::StrFormat("%.2f s against %.1f s", sixteen, one));
  return absl::OkStatus();
}

constexpr int kCrowd = 500;
constexpr int kCrowdEpochs = 5;
constexpr int kShardSize = 2;

// The learner's processor time an epoch, for talking to the crowd.
absl::StatusOr<double> CrowdCpuSeconds(const Trainings& trainings, const EnvSpec& spec,
                                       const std::string& shard, int shards) {
  ROAM_ASSIGN_OR_RETURN(
      const LearnerProcess learner,
      LearnerProcess::Start(
          trainings,
          {absl::StrCat("rollout={horizon: 400, group_size: 5, trajectories: ", shards * kShardSize,
                        ", shard_size: ", kShardSize, "}"),
           absl::StrCat("logging={heatmap_every: 0, heatmap_episodes: ", kShardSize, "}"),
           "algorithm.max_steps=1", absl::StrCat("epochs=", kCrowdEpochs + 1)}));
  std::vector<std::future<absl::Status>> actors(kCrowd);
  for (std::future<absl::Status>& actor : actors)
    actor = std::async(std::launch::async, SimulateActor, learner.address(), spec, shard);
  ROAM_RETURN_IF_ERROR(learner.AwaitLog("' joined", kCrowd).status());
  ROAM_RETURN_IF_ERROR(learner.AwaitLog("epoch 1/").status());
  const double before = learner.FleetCpuSeconds();
  ROAM_RETURN_IF_ERROR(learner.AwaitLog(absl::StrCat("epoch ", kCrowdEpochs + 1, "/")).status());
  const double after = learner.FleetCpuSeconds();
  for (std::future<absl::Status>& actor : actors) ROAM_RETURN_IF_ERROR(actor.get());
  return (after - before) / kCrowdEpochs;
}

absl::Status MeasureCrowd(const Trainings& trainings, Findings& findings) {
  constexpr int kShards = 1000;
  ThreadPool pool(1);
  LocalEnvs envs;
  EmbeddedSource source(envs, R"({"type":"slope-grid"})", pool);
  ROAM_ASSIGN_OR_RETURN(EnvSpec spec, source.Describe({}));
  spec.server_build.clear();
  ROAM_ASSIGN_OR_RETURN(
      const Trajectories shard,
      source.Collect(
          {.trajectories = kShardSize, .horizon = 400, .group_size = 1, .shard_size = kShardSize},
          InitialWeights(
              PolicyArchitecture::For(spec.observation, spec.action, {}, Activation::kRelu), -1.5,
              0),
          {}));
  const std::string bytes = PackTrajectories(shard);
  ROAM_ASSIGN_OR_RETURN(const double seconds, CrowdCpuSeconds(trainings, spec, bytes, kShards));
  findings.Note(absl::StrCat(kCrowd, " simulated actors, learner's CPU a shard"),
                absl::StrFormat("%.2f ms", 1000 * seconds / kShards),
                absl::StrFormat("%d shards of %d kB an epoch, policies and idle sessions included",
                                kShards, bytes.size() / 1000));
  return absl::OkStatus();
}

}  // namespace

absl::Status MeasureFleet(const Trainings& trainings, Findings& findings) {
  ROAM_RETURN_IF_ERROR(MeasureSpeedUp(trainings, findings));
  return MeasureCrowd(trainings, findings);
}

}  // namespace roam
