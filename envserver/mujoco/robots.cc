#include "envserver/mujoco/robots.h"

#include <utility>

#include "core/base/status.h"
#include "envserver/mujoco/robot_domain.h"
#include "envserver/mujoco/robot_tasks.h"

namespace roam {
namespace {

constexpr RobotRules kAntRules = {
    .frame_skip = 5,
    .reset_noise = {.position = 0.1, .velocity = 0.1, .velocity_shape = NoiseShape::kNormal}};

EvaluationSpec Sizes(int episodes, int group_size, int horizon, int k) {
  return {
      .episodes = episodes, .group_size = group_size, .horizon = horizon, .k = k, .features = {}};
}

RobotRecipe OneModel(const char* file, std::string_view cmps) {
  return {.read_model = [file](Settings /*entry*/, CmpSpec& /*cmp*/) { return file; },
          .cmps = cmps};
}

}  // namespace

std::unique_ptr<Domain> ReadAnt(Settings env) {
  RobotRecipe recipe = OneModel("ant.xml", R"([{"name": "ant"}])");
  recipe.rules = kAntRules;
  recipe.tasks = AntTasks(recipe.rules);
  recipe.features = {"torso", "torso.qw", "torso.qx", "torso.qy", "torso.qz"};
  recipe.evaluation = Sizes(100, 20, 500, 4);
  recipe.horizontal_bins = recipe.vertical_bins = 40;
  return ReadRobotDomain(std::move(env), recipe);
}

std::unique_ptr<Domain> ReadAntStairs(Settings env) {
  constexpr Interval kLength = {.low = -1, .high = 7};
  RobotRecipe recipe{
      .read_model =
          [&](Settings entry, CmpSpec& cmp) {
            const std::string stairs = entry.Choice("stairs", "down", {"down", "up"});
            if (stairs == "up")
              cmp.walls = {{.horizontal = kLength, .vertical = {.low = 1, .high = 5}}};
            return "stairs-" + stairs + ".xml";
          },
      .cmps = R"([{"name": "down", "weight": 0.8}, {"name": "up", "weight": 0.2, "stairs": "up"}])",
      .rules = kAntRules,
      .features = {"torso.x", "torso.y"},
      .evaluation = Sizes(100, 5, 400, 500),
      .horizontal_bins = 32,
      .vertical_bins = 24,
      .ranges = {{"torso.x", kLength}, {"torso.y", {.low = -1, .high = 5}}}};
  recipe.rules.clock = true;
  recipe.model_with_goals = "stairs-up.xml";
  recipe.goals = StairsGoals();
  return ReadRobotDomain(std::move(env), recipe);
}

std::unique_ptr<Domain> ReadHumanoid(Settings env) {
  RobotRecipe recipe = OneModel("humanoid.xml", R"([{"name": "humanoid"}])");
  recipe.rules = {.frame_skip = 5, .reset_noise = {.position = 0.01, .velocity = 0.01}};
  recipe.tasks = HumanoidTasks(recipe.rules);
  recipe.evaluation = Sizes(100, 20, 500, 4);
  recipe.horizontal_bins = recipe.vertical_bins = 40;
  return ReadRobotDomain(std::move(env), recipe);
}

std::unique_ptr<Domain> ReadHandReach(Settings env) {
  RobotRecipe recipe = OneModel("hand.xml", R"([{"name": "hand"}])");
  recipe.rules = {.frame_skip = 20, .scale_actions = true};
  recipe.also_observed = {"index_tip", "middle_tip", "ring_tip", "little_tip", "thumb_tip"};
  recipe.evaluation = Sizes(200, 50, 50, 4);
  return ReadRobotDomain(std::move(env), recipe);
}

std::unique_ptr<Domain> ReadMjcf(Settings env, const std::optional<ModelFolder>& folder) {
  const std::string shared = env.Has("model") ? env.Text("model", kRequired) : "";
  const auto read_model = [&](Settings entry, CmpSpec& /*cmp*/) {
    return entry.Has("model") ? entry.Text("model", kRequired) : shared;
  };
  const auto load = [&](const std::string& file) -> absl::StatusOr<LoadedModel> {
    if (file.empty()) return BadInput("missing; expected the path of an MJCF file");
    if (!folder)
      return BadInput("this env server opens no model files; start it with --models DIR");
    return LoadModel(*folder, file);
  };
  const bool adapts = !env.Has("format") || env.Integer("format", kRequired, Between(1, 2)) == 2;
  return ReadRobotDomain(env, {.read_model = read_model,
                               .load = load,
                               .adapts = adapts,
                               .rules = {.frame_skip = 5,
                                         .reset_noise = {.position = 0.01, .velocity = 0.01},
                                         .scale_actions = true},
                               .evaluation = Sizes(100, 5, 400, 30)});
}

}  // namespace roam
