#include <cmath>
#include <numbers>

#include <nlohmann/json.hpp>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "core/base/config/presets.h"
#include "core/base/json.h"
#include "tests/support/small_run.h"

namespace roam {
namespace {

using CommandsTest = SmallRunTest;

Json JsonOf(Words arguments) {
  arguments.emplace_back("--json");
  const Outcome outcome = RunToEnd(Roam(std::move(arguments)));
  EXPECT_EQ(outcome.code, 0) << outcome.errors;
  return Json::parse(outcome.output);
}

void ExpectBadInput(Words arguments, const std::string& message) {
  const Outcome outcome = RunToEnd(Roam(std::move(arguments)));
  EXPECT_EQ(outcome.code, 2) << message;
  EXPECT_THAT(outcome.errors, HasSubstr(message));
}

TEST(Help, EveryCommandHasItWithAnExample) {
  for (const std::string command : {"train", "learner", "actor", "envserver", "status", "eval",
                                    "render", "check-env", "entropy", "list"}) {
    const Outcome outcome = RunToEnd(Roam({command, "--help"}));
    EXPECT_EQ(outcome.code, 0);
    EXPECT_THAT(outcome.output, HasSubstr("Example:\n  roam " + command));
  }
}

TEST(Usage, MistakesAreNamed) {
  ExpectBadInput({}, "expected a command");
  ExpectBadInput({"trian"}, "did you mean 'train'?");
  ExpectBadInput({"train", "slop"}, "did you mean 'slope'?");
  ExpectBadInput({"learner", "slope"}, "--listen is required");
  ExpectBadInput({"actor", "--learner", ":0", "--envserver", ":0"}, "--learner: expected the port");
}

TEST(List, ShowsEveryFileOfConfigs) {
  const Json list = JsonOf({"list"});
  std::vector<std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator(SourcePath("configs")))
    files.push_back(entry.path().stem());
  std::vector<std::string> listed;
  for (const Json& preset : list["presets"]) listed.push_back(preset["name"]);
  EXPECT_THAT(listed, testing::UnorderedElementsAreArray(files));
  EXPECT_THAT(RunToEnd(Roam({"list"})).output,
              AllOf(HasSubstr("multigrid"), HasSubstr("slope-grid")));
}

TEST_F(CommandsTest, EvalUsesTheDomainsSettingsAndRepeats) {
  Train("run");
  const Json result = JsonOf({"eval", temp_ / "run", "--episodes", "18"});
  EXPECT_EQ(result["episodes"], 20);
  EXPECT_EQ(result["horizon"], 400);
  EXPECT_EQ(result["k"], 30);
  for (const char* cmp : {"gws", "gwn"}) {
    EXPECT_LT(result["envs"][cmp].value("entropy", 9.0), 1.3);
    EXPECT_GT(result["envs"][cmp].value("stderr", 0.0), 0);
    EXPECT_THAT(result["envs"][cmp].value("discrete_entropy", 0.0), DoubleNear(3, 2.9));
  }
  EXPECT_EQ(JsonOf({"eval", temp_ / "run", "--episodes", "20", "--threads", "1"}), result);
  EXPECT_NE(JsonOf({"eval", temp_ / "run", "--episodes", "20", "--seed", "1"}), result);
  EXPECT_THAT(RunToEnd(Roam({"eval", temp_ / "run", "--episodes", "20"})).output,
              HasSubstr(absl::StrFormat("%.3f", result["envs"]["gwn"].value("entropy", 0.0))));
}

TEST_F(CommandsTest, EvalNamesWhatIsWrongWithARun) {
  ExpectBadInput({"eval", temp_ / "absent"}, "is not a run folder: it does not exist");
  const std::string policy = Train("run");
  WriteFile(temp_ / "run/policy.safetensors", policy.substr(0, policy.size() - 1));
  ExpectBadInput({"eval", temp_ / "run"},
                 "policy.safetensors: tensor 'log_std': the file is cut short");
  WriteFile(temp_ / "run/policy.safetensors", Train("car", {"--set", "env={type: mountain-car}"}));
  ExpectBadInput({"eval", temp_ / "run"},
                 "but the environment needs 2 observations to 2 action axes");
}

TEST_F(CommandsTest, EntropyKeepsTheDigitsOfDataFarFromTheOrigin) {
  Rng rng(1);
  std::string text = "x;y\r\n";
  for (int i = 0; i < 10'000; ++i)
    absl::StrAppendFormat(&text, "%.6f;%.6f\r\n", 1e9 + rng.Normal(), rng.Normal());
  WriteFile(temp_ / "points.csv", text);
  const Json result = JsonOf({"entropy", temp_ / "points.csv", "--k", "5"});
  EXPECT_NEAR(result["entropy"], std::log(2 * std::numbers::pi * std::numbers::e), 0.05);
  EXPECT_EQ(result["n"], 10'000);
  EXPECT_EQ(result["dim"], 2);
}

TEST(Entropy, ReadsNpyAndNamesWhatItCannotUse) {
  // The points -1, 2 and 3 have radii 3, 1 and 1.
  EXPECT_NEAR(
      JsonOf({"entropy", SourcePath("tests/data/npy/vector.npy"), "--k", "1", "--raw"})["entropy"],
      std::log(6) + std::log(3) / 3 + std::numbers::egamma, 1e-12);
  ExpectBadInput({"entropy", SourcePath("tests/data/npy/vector.npy")}, "fewer than the 3 rows");
  ExpectBadInput({"entropy", SourcePath("tests/data/npy/nan.npy")}, "row 1, row 3");
}

TEST(Manual, NamesEveryConfigKeyAndItsExamplesTrain) {
  const std::string manual = Contents(SourcePath("docs/configuration.md"));
  const std::function<void(const Json&)> expect_documented = [&](const Json& tree) {
    for (const auto& [key, child] : tree.items()) {
      if (child.is_structured()) expect_documented(child);
      if (!tree.is_object() || child.is_object()) continue;
      EXPECT_TRUE(absl::StrContains(manual, "`" + key + "`") ||
                  absl::StrContains(manual, "." + key + "`"))
          << key;
    }
  };
  for (const std::string& preset : PresetNames()) {
    const World world("extends: " + preset);
    expect_documented(Json::parse(world.config.resolved));
    expect_documented(Json::parse(world.spec.settings));
  }

  int examples = 0;
  for (size_t start = 0; (start = manual.find("```yaml\n", start)) != std::string::npos;
       ++examples) {
    start += 8;
    const TempFolder temp;
    WriteFile(temp / "example.yaml", manual.substr(start, manual.find("```", start) - start));
    const Outcome outcome = RunToEnd(Roam({"train", "example.yaml", "--epochs", "1", "--set",
                                           "policy.hidden=[4]", "--set", "rollout.horizon=20"}),
                                     temp.path());
    EXPECT_EQ(outcome.code, 0) << outcome.errors;
  }
  EXPECT_GE(examples, 3);
}

}  // namespace
}  // namespace roam
