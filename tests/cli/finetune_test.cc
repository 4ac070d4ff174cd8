// `roam finetune`, and what `roam eval` makes of other horizons, classes and tasks.

#include <filesystem>
#include <map>

#include <nlohmann/json.hpp>

#include "core/base/json.h"
#include "tests/support/small_run.h"

namespace roam {
namespace {

namespace fs = std::filesystem;

class FinetuneTest : public SmallRunTest {
 protected:
  FinetuneTest() { Train("pre", {"--set", "policy.memory=traces"}); }

  Words Finetune(const std::string& run, const Words& flags = {},
                 const std::string& task = "gwn/goal-9") const {
    Words words = Roam({"finetune", temp_ / "pre", "--task", task, "--out", temp_ / run, "--set",
                        "finetune={steps: 300, kl_threshold: 0.01}"});
    words.insert(words.end(), flags.begin(), flags.end());
    return words;
  }

  Json Eval(const std::string& run, const Words& flags = {}) const {
    Words words = Roam({"eval", temp_ / run, "--json", "--episodes", "20"});
    words.insert(words.end(), flags.begin(), flags.end());
    return Json::parse(Succeed(words));
  }

  std::map<fs::path, std::string> FilesOf(const std::string& run) const {
    std::map<fs::path, std::string> files;
    for (const auto& entry : fs::recursive_directory_iterator(temp_ / run))
      files[entry] = entry.is_regular_file() ? Contents(entry) : "";
    return files;
  }
};

TEST_F(FinetuneTest, StartsFromTheRunAndNeverWritesThere) {
  const auto before = FilesOf("pre");
  Succeed(Finetune("tuned", {"--iterations", "0"}));
  EXPECT_TRUE(Policy("tuned") == Policy("pre"));
  Succeed(Finetune("tuned", {"--iterations", "2"}));
  EXPECT_FALSE(Policy("tuned") == Policy("pre"));
  EXPECT_THAT(Contents(temp_ / "tuned/metrics.jsonl"), HasSubstr("\"average_return\":"));
  EXPECT_EQ(RunToEnd(Finetune("pre")).code, 2);
  EXPECT_EQ(RunToEnd(Finetune("pre/inside")).code, 2);
  EXPECT_TRUE(FilesOf("pre") == before);
}

TEST_F(FinetuneTest, GivesTheSameBytesEmbeddedAndResumedOnActors) {
  const Words goal = {"--set", "tasks=[{name: east, features: [y], above: [-0.5]}]"};
  for (const std::string task : {"gwn/goal-9", "east"}) {
    const auto tune = [&](const std::string& run, Words flags) {
      flags.insert(flags.end(), goal.begin(), goal.end());
      Succeed(Finetune(run + task, flags, task));
      return Policy(run + task);
    };
    const std::string embedded = tune("embedded", {"--iterations", "3"});
    EXPECT_FALSE(tune("remote", {"--iterations", "1", "--actors", "1"}) == embedded);
    EXPECT_TRUE(tune("remote", {"--iterations", "3", "--actors", "2"}) == embedded) << task;
  }
}

TEST_F(FinetuneTest, ASecondTaskHasItsOwnCmpsAndBudget) {
  Succeed(Finetune("first", {"--set",
                             "tasks=[{name: gwn/goal-9, cmps: [gwn], iterations: 1}, "
                             "{name: gws/goal-9, iterations: 2, steps: 50}]"}));
  Succeed(Roam({"finetune", temp_ / "first", "--set", "finetune.task=gws/goal-9", "--out",
                temp_ / "second"}));
  EXPECT_EQ(EpochsLogged("second"), 2);
  EXPECT_THAT(Contents(temp_ / "second/metrics.jsonl"), HasSubstr("\"env_steps\":100,"));
  EXPECT_THAT(Contents(temp_ / "second/config.yaml"),
              testing::ContainsRegex("first.?\n  cmps: \\[\\]"));
}

TEST_F(FinetuneTest, WarnsOnResumingIfItsStartHasChanged) {
  const auto log = [&] { return RunToEnd(Finetune("tuned", {"--iterations", "1"})).errors; };
  EXPECT_THAT(log() + log(), Not(HasSubstr("has changed")));
  Train("pre", {"--set", "policy.memory=traces", "--epochs", "5"});
  EXPECT_THAT(log(), HasSubstr("has changed"));
}

TEST_F(FinetuneTest, ResumesWhereverItsStartHasMovedButNotFromAnother) {
  const auto tune = [&](const std::string& config, const std::string& iterations) {
    Words words = Finetune("tuned", {"--iterations", iterations});
    words[2] = temp_ / config;
    return words;
  };
  Succeed(Finetune("undisturbed", {"--iterations", "3"}));
  Succeed(tune("pre", "1"));
  Train("other", {"--set", "policy.memory=traces", "--epochs", "1"});
  ExpectError(tune("other", "2"), 2, "holds a different run, which began from");
  fs::rename(temp_ / "pre", temp_ / "moved");
  Succeed(tune("moved", "2"));
  fs::remove_all(temp_ / "moved");
  Succeed(Roam(
      {"finetune", temp_ / "tuned/config.yaml", "--out", temp_ / "tuned", "--iterations", "3"}));
  EXPECT_TRUE(Policy("tuned") == Policy("undisturbed"));
}

TEST_F(FinetuneTest, RefusesKeysThatOnlyPretrainingReads) {
  ExpectError(
      Finetune("tuned", {"--set", "algorithm.learning_rate=1"}), 2,
      "algorithm.learning_rate: has no effect on this run; it is read only when pre-training");
  ExpectError(Finetune("tuned", {"--set", "policy.log_std=0"}), 2, "a pre-trained policy brings");
  Succeed(Roam({"finetune", temp_ / "pre", "--task", "gwn/goal-9", "--out", temp_ / "tuned",
                "--iterations", "0", "--set", "finetune.optimiser=ppo"}));
}

TEST_F(FinetuneTest, NamesTheMismatchBeforeAnythingIsWritten) {
  ExpectError(Finetune("tuned", {}, "gwn/gaol-1"), 2, "unknown task 'gwn/gaol-1'");
  ExpectError(Roam({"finetune", temp_ / "pre", "--out", temp_ / "tuned"}), 2, "expected --task");
  ExpectError(Finetune("tuned", {"--set", "finetune.horizon=5e7", "--set",
                                 "logging.heatmap_episodes=10000"}),
              2, "finetune.horizon: the job cannot fit in memory");
  ExpectError(Roam({"finetune", "ant", "--task", "jump", "--init", temp_ / "pre", "--out",
                    temp_ / "tuned"}),
              2, "29");
  Train("mixture", {"--set", "algorithm={name: maxent, alpha: 1, member_epochs: 1}"});
  ExpectError(Command("finetune", "tuned", {"--task", "gwn/goal-1", "--init", temp_ / "mixture"}),
              2, "a mixture of 3 policies");
  WriteFile(temp_ / "pre/policy.safetensors", Policy("pre").substr(0, 100));
  ExpectError(Finetune("tuned"), 2, "policy.safetensors");
  EXPECT_FALSE(exists(temp_ / "tuned"));
}

TEST_F(FinetuneTest, EvalGivesTheReturnOfAFinetunedRun) {
  Succeed(Finetune("tuned", {"--iterations", "1"}));
  const auto average = [&](const std::string& horizon) {
    return Eval("tuned", {"--horizon", horizon})["task"].value("average_return", -1.0);
  };
  EXPECT_GT(average("400"), average("7"));
  EXPECT_FALSE(Eval("pre").contains("task"));
}

TEST_F(FinetuneTest, EvalWeighsTheClassAsAsked) {
  const Json usual = Eval("pre");
  const auto entropy = [&](const char* cmp) { return usual["envs"][cmp].value("entropy", 0.0); };
  EXPECT_NEAR(usual["class"].value("entropy", 0.0), 0.8 * entropy("gws") + 0.2 * entropy("gwn"),
              1e-9);
  EXPECT_NEAR(
      Eval("pre", {"--weight", "gws=1", "--weight", "gwn=3"})["class"].value("entropy", 0.0),
      0.25 * entropy("gws") + 0.75 * entropy("gwn"), 1e-9);
  EXPECT_NE(Eval("pre", {"--horizon", "20"})["envs"]["gws"]["entropy"], entropy("gws"));
  ExpectError(Roam({"eval", temp_ / "pre", "--weight", "gwe=1"}), 2, "'gwe'");
  ExpectError(Roam({"eval", temp_ / "pre", "--horizon", "2"}), 2, "--horizon: expected at least 7");
}

}  // namespace
}  // namespace roam
