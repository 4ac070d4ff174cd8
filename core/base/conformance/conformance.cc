#include "core/base/conformance/conformance.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <nlohmann/json.hpp>

#include "core/base/config/key_error.h"
#include "core/base/conformance/random_play.h"
#include "core/base/env/spec_json.h"
#include "core/base/floats.h"
#include "core/base/json.h"
#include "core/base/status.h"
#include "core/base/text.h"

namespace roam {
namespace {

constexpr int kSteps = 100;
constexpr int kMostCmps = 10;
constexpr Player kFirst = {.seed = 1, .actions_seed = 1};

absl::Status Same(const History& first, const History& second) {
  const std::string difference = FirstDifference(first, second);
  return difference.empty() ? absl::OkStatus() : BadInput(difference);
}

absl::Status Refused(std::string_view request, const absl::Status& answer,
                     absl::StatusCode expected = absl::StatusCode::kInvalidArgument) {
  if (answer.code() == expected) return absl::OkStatus();
  if (absl::IsCancelled(answer)) return answer;
  return BadInput("expected ", absl::StatusCodeToString(expected), " for ", request, ", got ",
                  answer.ToString());
}

absl::Status CheckMoment(const Moment& moment, const Space& space) {
  if (moment.after_reset && (moment.ending != Ending::kNone || moment.reward != 0)) {
    return BadInput("a reset came with an ending or a reward");
  }
  if (moment.ending == Ending::kDiverged) return absl::OkStatus();
  ROAM_RETURN_IF_ERROR(CheckValues("an observation", space, moment.observation));
  for (size_t i = 0; i < space.low.size(); ++i) {
    if (space.low[i] <= moment.observation[i] && moment.observation[i] <= space.high[i]) continue;
    return BadInput("observation ", i, " is ", moment.observation[i], ", outside [", space.low[i],
                    ", ", space.high[i], "]");
  }
  if (const auto bad = FirstNonFinite(moment.features))
    return BadInput("feature ", *bad, " is ", moment.features[*bad]);
  return absl::OkStatus();
}

class Suite {
 public:
  Suite(EnvProvider& envs, std::string settings, EnvSpec spec)
      : envs_(envs), settings_(std::move(settings)), spec_(std::move(spec)) {}

  std::string TakeRemark() { return std::exchange(remark_, {}); }

  absl::Status SpecIsStable() {
    ROAM_ASSIGN_OR_RETURN(const auto env, Open(1));
    for (const auto& [how, spec] : {std::pair("asked again", envs_.Describe(settings_)),
                                    {"given its own settings back", envs_.Describe(spec_.settings)},
                                    {"on opening a stream", env->spec()}}) {
      ROAM_RETURN_IF_ERROR(InContext(how, spec.status()));
      if (const auto difference = SpecDifference(spec_, *spec))
        return BadInput(how, ": ", *difference);
    }
    return absl::OkStatus();
  }

  absl::Status StatesAreValid() {
    const std::vector<Player> players = OnePerCmp();
    ROAM_ASSIGN_OR_RETURN(const auto histories, Play(players));
    for (size_t i = 0; i < players.size(); ++i) {
      const std::string place = "in CMP " + Quoted(spec_.cmps[players[i].cmp].name);
      for (const Moment& moment : histories[i]) {
        ROAM_RETURN_IF_ERROR(InContext(place, CheckMoment(moment, spec_.observation)));
        if (moment.reward != 0) return BadInput(place, ": a reward came without a task");
      }
    }
    return absl::OkStatus();
  }

  absl::Status SeedsRepeat() {
    for (const Player& player : OnePerCmp()) {
      ROAM_ASSIGN_OR_RETURN(const auto first, Play({player}));
      ROAM_ASSIGN_OR_RETURN(const auto second, Play({player}));
      ROAM_RETURN_IF_ERROR(InContext("with one seed in CMP " + Quoted(spec_.cmps[player.cmp].name),
                                     Same(first[0], second[0])));
    }
    std::vector<Player> reseeded(8, kFirst);
    for (size_t i = 0; i < reseeded.size(); ++i) reseeded[i].seed = i;
    ROAM_ASSIGN_OR_RETURN(const auto histories, Play(reseeded));
    if (std::ranges::all_of(histories,
                            [&](const History& other) { return Same(histories[0], other).ok(); })) {
      remark_ = "all seeds give one episode, which is right only if nothing is random";
    }
    return absl::OkStatus();
  }

  absl::Status ResetsForget() {
    ROAM_ASSIGN_OR_RETURN(const auto env, Open(1));
    ROAM_ASSIGN_OR_RETURN(const auto fresh, PlayAtRandom(*env, {kFirst}, kSteps));
    ROAM_RETURN_IF_ERROR(PlayAtRandom(*env, {Other()}, kSteps).status());
    ROAM_ASSIGN_OR_RETURN(const auto later, PlayAtRandom(*env, {kFirst}, kSteps));
    return InContext("with one seed, in a new slot and a used one", Same(fresh[0], later[0]));
  }

  absl::Status SlotsAreIndependent() {
    Player restless = Other();
    restless.restart_every = 7;
    ROAM_ASSIGN_OR_RETURN(const auto alone, Play({kFirst}));
    ROAM_ASSIGN_OR_RETURN(const auto among, Play({restless, kFirst, Other()}));
    return InContext("with one seed, alone and between two others", Same(alone[0], among[1]));
  }

  absl::Status ActionsAreBounded() {
    const Space& space = spec_.action;
    if (!space.continuous()) {
      std::vector<float> action(space.width());
      action[0] = static_cast<float>(space.Branches()[0]);
      ROAM_RETURN_IF_ERROR(Refused("a choice beyond the last", StepOnce(action).status()));
      action[0] = 0.5F;
      return Refused("the choice 0.5", StepOnce(action).status());
    }
    std::vector<float> wild(space.width());
    std::vector<float> tame(space.width());
    for (int i = 0; i < space.width(); ++i) {
      const bool bounded = std::abs(space.high[i]) < 1e6;
      tame[i] = bounded ? space.high[i] : std::max(space.low[i], 0.0F);
      wild[i] = bounded ? 1e7F : tame[i];
    }
    ROAM_ASSIGN_OR_RETURN(const History at_bound, StepOnce(tame));
    ROAM_ASSIGN_OR_RETURN(const History beyond, StepOnce(wild));
    return InContext("at the upper bound and beyond it", Same(at_bound, beyond));
  }

  absl::Status BadRequestsAreRefused() {
    const std::vector<float> action = SomeAction();
    ROAM_RETURN_IF_ERROR(Refused("0 slots", Open(0).status()));
    ROAM_RETURN_IF_ERROR(
        Refused("an unknown task",
                envs_.Open({.settings = settings_, .slots = 1, .task = "no such task"}).status()));
    ROAM_ASSIGN_OR_RETURN(const auto idle, Open(1));
    ROAM_RETURN_IF_ERROR(Refused("a step before any reset", idle->Step(action),
                                 absl::StatusCode::kFailedPrecondition));
    ROAM_RETURN_IF_ERROR(
        Refused("too many actions", StepOnce(std::vector<float>(action.size() + 1)).status()));
    ROAM_RETURN_IF_ERROR(
        Refused("a NaN action", StepOnce(std::vector(action.size(), NAN)).status()));

    const SlotReset good = kFirst.ResetOf(spec_, 0);
    std::array<SlotReset, 3> bad = {good, good, good};
    bad[0].slot = 1;
    bad[1].draw.cmp = static_cast<int>(spec_.cmps.size());
    bad[2].draw.parameters.push_back(0);
    for (const auto& [what, reset] : {std::pair("an unknown slot", bad[0]),
                                      {"an unknown CMP", bad[1]},
                                      {"a parameter too many", bad[2]}}) {
      ROAM_ASSIGN_OR_RETURN(const auto env, Open(1));
      ROAM_RETURN_IF_ERROR(Refused(what, env->Reset({&reset, 1})));
    }
    return absl::OkStatus();
  }

  absl::Status UnknownSettingsAreNamed() {
    Json settings = Json::parse(settings_);
    settings["no_such_key"] = 1;
    const absl::Status answer = envs_.Describe(settings.dump()).status();
    ROAM_RETURN_IF_ERROR(Refused("an unknown key", answer));
    if (BlamedKey(answer) == "env.no_such_key") return absl::OkStatus();
    return BadInput("expected env.no_such_key in the trailing metadata roam-key-bin");
  }

  absl::Status TasksWork() {
    if (spec_.tasks.empty()) remark_ = "it has none";
    for (const std::string& task :
         std::span(spec_.tasks).first(std::min<size_t>(spec_.tasks.size(), 3))) {
      ROAM_ASSIGN_OR_RETURN(const auto histories, Play({kFirst}, task));
      for (const Moment& moment : histories[0]) {
        if (moment.ending == Ending::kDiverged || std::isfinite(moment.reward)) continue;
        return BadInput("the task ", Quoted(task), " gave the reward ", moment.reward);
      }
    }
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<std::unique_ptr<BatchedEnv>> Open(int slots) {
    return envs_.Open({.settings = settings_, .slots = slots});
  }

  absl::StatusOr<std::vector<History>> Play(const std::vector<Player>& players,
                                            const std::string& task = "") {
    ROAM_ASSIGN_OR_RETURN(const auto env, envs_.Open({.settings = settings_,
                                                      .slots = static_cast<int>(players.size()),
                                                      .task = task}));
    return PlayAtRandom(*env, players, kSteps);
  }

  absl::StatusOr<History> StepOnce(const std::vector<float>& action) {
    ROAM_ASSIGN_OR_RETURN(const auto env, Open(1));
    ROAM_RETURN_IF_ERROR(env->Reset({{kFirst.ResetOf(spec_, 0)}}));
    ROAM_RETURN_IF_ERROR(env->Step(action));
    const SlotStates& after = env->states();
    return History{{.observation = after.observations,
                    .features = after.features,
                    .ending = after.endings[0]}};
  }

  std::vector<float> SomeAction() const {
    Rng rng;
    std::vector<float> action;
    AppendRandomAction(spec_.action, rng, action);
    return action;
  }

  Player Other() const {
    return {.cmp = static_cast<int>(spec_.cmps.size()) - 1, .seed = 2, .actions_seed = 2};
  }

  std::vector<Player> OnePerCmp() const {
    std::vector<Player> players;
    for (const int cmp : SpreadOfCmps(spec_, kMostCmps)) {
      players.push_back({.cmp = cmp, .seed = players.size(), .actions_seed = players.size()});
    }
    return players;
  }

  EnvProvider& envs_;
  std::string settings_;
  EnvSpec spec_;
  std::string remark_;
};

struct Check {
  const char* name;
  const char* promise;
  absl::Status (Suite::*run)();
};

constexpr std::array<Check, 9> kChecks = {{
    {"spec", "equal settings give equal specs", &Suite::SpecIsStable},
    {"states", "states have the spec's shapes, and are finite and within its space",
     &Suite::StatesAreValid},
    {"seeding", "a seed and actions repeat an episode", &Suite::SeedsRepeat},
    {"resets", "a reset forgets earlier episodes", &Suite::ResetsForget},
    {"slots", "slots do not affect one another", &Suite::SlotsAreIndependent},
    {"actions", "actions are clipped to a box, and unknown choices refused",
     &Suite::ActionsAreBounded},
    {"requests", "malformed requests are refused", &Suite::BadRequestsAreRefused},
    {"settings", "an unknown setting is refused by name", &Suite::UnknownSettingsAreNamed},
    {"tasks", "tasks give finite rewards", &Suite::TasksWork},
}};

}  // namespace

absl::StatusOr<std::vector<CheckResult>> CheckConformance(EnvProvider& envs,
                                                          const std::string& settings) {
  ROAM_ASSIGN_OR_RETURN(EnvSpec spec, envs.Describe(settings));
  Suite suite(envs, settings, std::move(spec));
  std::vector<CheckResult> results;
  for (const auto& [name, promise, run] : kChecks) {
    absl::Status status = (suite.*run)();
    if (absl::IsCancelled(status)) return status;
    const std::string remark = suite.TakeRemark();
    results.push_back({.name = name,
                       .promise = promise,
                       .passed = status.ok(),
                       .detail = status.ok() ? remark : std::string(status.message())});
  }
  return results;
}

}  // namespace roam
