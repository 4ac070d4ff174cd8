// The tasks' names, and what tests/reference cannot hold to another package.

#include <algorithm>
#include <cmath>
#include <set>

#include "absl/strings/str_join.h"
#include "envserver/grid/random_goal.h"
#include "envserver/local_envs.h"
#include "tests/support/matchers.h"

namespace roam {
namespace {

using ::testing::IsEmpty;

constexpr const char* kTwoEntries = R"({"type": "slope-grid", "map": ["."],
    "cmps": [{"name": "a/goal-1", "slope": {"direction": [0, 90]}}, {"name": "a"}]})";

std::string OfType(const std::string& type) { return R"({"type": ")" + type + R"("})"; }

std::vector<std::string> TasksOf(const std::string& settings) {
  return Must(LocalEnvs().Describe(settings)).tasks;
}

// One slot, just reset.
std::unique_ptr<BatchedEnv> Start(const std::string& settings, const std::string& task, int cmp = 0,
                                  uint64_t seed = 1) {
  auto env = Must(LocalEnvs().Open({.settings = settings, .slots = 1, .task = task}));
  CmpDraw draw{.cmp = cmp};
  for (const CmpParameter& each : env->spec().cmps[cmp].parameters)
    draw.parameters.push_back(each.range.low);
  Must(env->Reset({{{.slot = 0, .draw = draw, .seed = seed}}}));
  return env;
}

// Walks straight to each point in turn, unless the episode ends, and returns the last reward.
float Walk(BatchedEnv& env, const std::vector<Point>& points) {
  const SlotStates& states = env.states();
  for (const Point& point : points) {
    for (int step = 0; step < 100 && states.endings[0] == Ending::kNone; ++step) {
      EXPECT_EQ(states.rewards[0], 0);
      std::vector<float> action(env.spec().action.width());
      for (int i = 0; i < 2; ++i) action[i] = static_cast<float>(point[i]) - states.observations[i];
      Must(env.Step(action));
    }
  }
  EXPECT_EQ(states.endings[0], states.rewards[0] > 0 ? Ending::kTerminated : Ending::kNone);
  return states.rewards[0];
}

TEST(Tasks, HaveTheirNames) {
  const auto numbered = [](const std::vector<std::string>& entries, int goals) {
    std::vector<std::string> names;
    for (const std::string& entry : entries) {
      for (int i = 0; i < goals; ++i) names.push_back(absl::StrCat(entry, "/goal-", i));
    }
    return names;
  };
  EXPECT_THAT(TasksOf(OfType("gridworld")), ElementsAre("goal-1", "goal-2", "goal-3"));
  EXPECT_THAT(TasksOf(OfType("ant")), ElementsAre("escape", "jump", "navigate", "navigate-radial"));
  EXPECT_THAT(TasksOf(OfType("humanoid")), ElementsAre("up"));
  EXPECT_EQ(TasksOf(OfType("ant-stairs")), numbered({"up"}, 8));
  EXPECT_EQ(TasksOf(OfType("minigrid")), numbered({"easy", "adverse"}, 13));
  EXPECT_EQ(TasksOf(kTwoEntries), numbered({"a/goal-1", "a"}, 50));
  EXPECT_THAT(TasksOf(R"({"type": "minigrid", "cmps": [{"map": [">."]}]})"), IsEmpty());
  EXPECT_THAT(TasksOf(OfType("hand-reach")), IsEmpty());
}

TEST(Tasks, SurviveInTheResolvedSettings) {
  for (const char* type : {"minigrid", "ant-stairs", "slope-grid"}) {
    const EnvSpec spec = Must(LocalEnvs().Describe(OfType(type)));
    EXPECT_EQ(TasksOf(spec.settings), spec.tasks);
  }
}

TEST(Tasks, StayFewInAHugeClass) {
  const std::vector<std::string> tasks = TasksOf(
      absl::StrCat(R"({"type": "slope-grid", "cmps": [{"name": ")", std::string(201, 'n'),
                   R"("}, )", absl::StrJoin(std::vector<std::string>(1000, "{}"), ","), "]}"));
  ASSERT_EQ(tasks.size(), 200 * 50);
  EXPECT_EQ(tasks.front(), "cmp-1/goal-0");
  EXPECT_EQ(tasks.back(), "cmp-200/goal-49");
}

TEST(Tasks, LeaveTheDynamicsAlone) {
  for (const auto& [type, task] : {std::pair("slope-grid", "default/goal-0"),
                                   {"gridworld", "goal-1"},
                                   {"ant", "navigate-radial"}}) {
    const auto with = Start(OfType(type), task);
    const auto without = Start(OfType(type), "");
    const std::vector action(with->spec().action.width(), -0.1F);
    for (int step = 0; step < 20; ++step) {
      Must(with->Step(action));
      Must(without->Step(action));
      ASSERT_EQ(with->states(), without->states()) << type;
    }
  }
}

TEST(GridWorldGoals, PayWithinATenth) {
  for (const auto& [task, goal] :
       {std::pair("goal-1", Point{5, 5}), {"goal-2", {2, 5}}, {"goal-3", {5, 2}}}) {
    const auto env = Start(R"({"type": "gridworld", "copies": 2})", task);
    EXPECT_EQ(Walk(*env, {{-3, -3}, {3, -3}, {3, 3}, {goal[0] - 0.072, goal[1] - 0.072}}), 0);
    EXPECT_EQ(Walk(*env, {{goal[0] - 0.07, goal[1] - 0.07}}), 1) << task;
  }
}

TEST(RandomGoals, AreThoseOfTheAuthorsCode) {
  const CellMap map =
      Must(CellMap::Parse({"....##....", "....##....", "..........", "....##....", "##.####.##",
                           "##.####.##", "....##....", "..........", "....##....", "....##...."}));
  const auto near = [](double x, double y) { return Pointwise(DoubleNear(5e-4), Point{x, y}); };
  EXPECT_THAT(RandomGoal(map, 0), near(0.098, 0.430));
  EXPECT_THAT(RandomGoal(map, 9), near(-0.716, -0.563));
  EXPECT_THAT(RandomGoal(map, 25), near(-0.442, -0.628));
  EXPECT_THAT(RandomGoal(map, 49), near(-0.398, -0.506));
}

TEST(RandomGoals, FindTheOnlyFreeCell) {
  std::vector rows(500, std::string(500, '#'));
  rows[0][499] = 'S';
  EXPECT_THAT(RandomGoal(Must(CellMap::Parse(rows)), 0),
              Pointwise(DoubleNear(0.002), Point{-0.998, 0.998}));
}

TEST(RandomGoals, PayInEveryBinOfTheirEntryAndNowhereElse) {
  const Point goal = RandomGoal(Must(CellMap::Parse({"."})), 4);
  for (int cmp = 0; cmp < 3; ++cmp) {
    EXPECT_EQ(Walk(*Start(kTwoEntries, "a/goal-1/goal-4", cmp), {goal}), cmp < 2 ? 1 : 0);
    EXPECT_EQ(Walk(*Start(kTwoEntries, "a/goal-4", cmp), {goal}), cmp < 2 ? 0 : 1);
  }
}

TEST(FallenStarts, TheAntLiesOnItsBack) {
  for (uint64_t seed = 0; seed < 3; ++seed) {
    const std::vector<float> state = Start(OfType("ant"), "escape", 0, seed)->states().observations;
    EXPECT_LT(state[2], 0.3);
    const float upward = 1 - 2 * (state[4] * state[4] + state[5] * state[5]);
    EXPECT_LT(upward, -0.5);
  }
}

TEST(FallenStarts, ComeFromOnePoolOfAHundredWhateverTheSettings) {
  const auto env = Start(OfType("humanoid"), "up");
  const std::vector<float> first = env->states().observations;
  std::set<std::vector<float>> starts;
  for (uint64_t seed = 0; seed < 2000; ++seed) {
    Must(env->Reset({{{.slot = 0, .draw = {.parameters = std::vector(5, 1.0)}, .seed = seed}}}));
    starts.insert(env->states().observations);
  }
  EXPECT_EQ(starts.size(), 100);
  for (const std::vector<float>& start : starts) EXPECT_LT(start[2], 1);
  EXPECT_EQ(Start(R"({"type": "humanoid", "frame_skip": 1, "cmps": [{"gravity": 0}]})", "up")
                ->states()
                .observations,
            first);
}

}  // namespace
}  // namespace roam
