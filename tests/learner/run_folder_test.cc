#include "learner/run/run_folder.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>

#include <nlohmann/json.hpp>

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "core/base/json.h"
#include "learner/run/trainer.h"
#include "tests/support/fixtures.h"
#include "tests/support/matchers.h"

namespace roam {
namespace {

namespace fs = std::filesystem;

absl::Status TrainInto(const fs::path& path, const std::vector<std::string>& overrides = {},
                       const std::string& yaml = kSmallSlope) {
  World world(yaml, overrides);
  ROAM_ASSIGN_OR_RETURN(RunFolder folder, RunFolder::Claim(path));
  return Train(
      {.config = world.config, .folder = folder, .source = world.source, .pool = world.pool}, {});
}

// Without the measurements of time and memory.
std::vector<Json> Metrics(const fs::path& run) {
  std::vector<Json> lines;
  const std::string text = Contents(run / "metrics.jsonl");
  for (const std::string_view line : absl::StrSplit(text, '\n', absl::SkipEmpty())) {
    lines.push_back(Json::parse(line));
    for (const char* key : {"seconds", "phase_seconds", "peak_memory_bytes"})
      lines.back().erase(key);
  }
  return lines;
}

std::map<std::string, std::string> Files(const fs::path& folder) {
  std::map<std::string, std::string> files;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) files[fs::relative(entry.path(), folder)] = Contents(entry.path());
  }
  return files;
}

class RunFolderTest : public testing::Test {
 protected:
  RunFolderTest() { Must(TrainInto(whole_)); }

  void ExpectResumesToTheWholeRun() {
    Must(
        TrainInto(run_, {"threads=3", "logging.heatmap_every=1", "learner.activation_cache_mb=0"}));
    EXPECT_TRUE(Contents(run_ / "policy.safetensors") == Contents(whole_ / "policy.safetensors"));
    EXPECT_EQ(Metrics(run_), Metrics(whole_));
  }

  TempFolder temp_;
  fs::path whole_ = temp_ / "whole";
  fs::path run_ = temp_ / "run";
};

TEST_F(RunFolderTest, HoldsTheDocumentedFiles) {
  using ::testing::Key;
  EXPECT_THAT(Files(whole_),
              ElementsAre(Key(".lock"), Key("checkpoints/epoch-000002.safetensors"),
                          Key("checkpoints/epoch-000003.safetensors"),
                          Key("checkpoints/epoch-000004.safetensors"), Key("config.yaml"),
                          Key("heatmap.png"), Key("metrics.jsonl"), Key("policy.safetensors"),
                          Key("spec.json"), Key("tensorboard/events.out.tfevents.roam")));
  EXPECT_TRUE(Contents(whole_ / "heatmap.png").starts_with("\x89PNG"));

  const Json line = Metrics(whole_).at(2);
  EXPECT_EQ(line["epoch"], 3);
  EXPECT_EQ(line["env_steps"], 3 * 20 * 40);
  std::vector<double> groups;
  for (const Json& group : line["groups"]) groups.push_back(group["entropy"]);
  std::ranges::sort(groups);
  EXPECT_NEAR(line["entropy_mean"], (groups[0] + groups[1] + groups[2] + groups[3]) / 4, 1e-12);
  EXPECT_EQ(line["entropy_cvar"], (groups[0] + groups[1]) / 2);
  EXPECT_EQ(line["entropy_var"], groups[1]);
  EXPECT_THAT(line["entropy_by_env"].value("gws", 9.0),
              AllOf(testing::Ge(groups[0]), testing::Le(groups[3])));
  EXPECT_GT(line["kl"], 0);
}

TEST_F(RunFolderTest, ItsConfigRepeatsTheRun) {
  Must(TrainInto(run_, {}, Contents(whole_ / "config.yaml")));
  for (const char* file : {"config.yaml", "policy.safetensors", "heatmap.png"}) {
    EXPECT_TRUE(Contents(run_ / file) == Contents(whole_ / file)) << file;
  }
}

TEST_F(RunFolderTest, LogsEachGroupsDrawnParameters) {
  Must(TrainInto(run_, {"env.cmps=[slope: {strength: [0.05, 0.1]}]"}));
  const Json group = Metrics(run_).at(0)["groups"][0];
  EXPECT_THAT(group["parameters"].value("strength", 0.0), DoubleNear(0.075, 0.025));
  EXPECT_THAT(group.value("env", ""), HasSubstr("default strength="));
}

TEST_F(RunFolderTest, ResumesAfterACrashBetweenTheMetricsAndTheCheckpoint) {
  Must(TrainInto(run_, {"epochs=3"}));
  fs::rename(run_ / "checkpoints/epoch-000003.safetensors",
             run_ / "checkpoints/epoch-000003.safetensors.partial");
  Must(AppendToFile(run_ / "metrics.jsonl", R"({"epoch":4,"env_st)"));
  ExpectResumesToTheWholeRun();
}

TEST_F(RunFolderTest, FallsBackFromACheckpointWithOneWrongBit) {
  Must(TrainInto(run_, {"epochs=3"}));
  std::string bytes = Contents(run_ / "checkpoints/epoch-000003.safetensors");
  ++bytes[bytes.size() - 40];
  WriteFile(run_ / "checkpoints/epoch-000003.safetensors", bytes);
  testing::internal::CaptureStderr();
  ExpectResumesToTheWholeRun();
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("damaged checkpoint"));
}

TEST_F(RunFolderTest, ACheckpointOfOneEngineOrDeviceResumesOnTheOther) {
  Must(TrainInto(run_, {"epochs=2", "device=cpu"}));
  Must(TrainInto(run_, {"epochs=3", "device=auto", "learner.engine=tensors"}));
  Must(TrainInto(run_, {"epochs=4", "device=cpu"}));
  EXPECT_THAT(Contents(run_ / "metrics.jsonl"), HasSubstr("gradient_steps"));
  EXPECT_THAT(Must(ReadPolicy(run_)).parameters,
              Pointwise(FloatNear(1e-4F), Must(ReadPolicy(whole_)).parameters));
}

TEST_F(RunFolderTest, RefusesWithoutTouchingAFile) {
  auto before = Files(whole_);
  EXPECT_TRUE(IsBadInput(TrainInto(whole_, {"algorithm.k=6"}),
                         "holds a different run, in which this is 5, not 6"));
  EXPECT_TRUE(IsBadInput(TrainInto(whole_, {"env.cmps.1.weight=1"}), "env.cmps[1].weight: "));
  EXPECT_TRUE(IsBadInput(TrainInto(whole_, {"seed=1"}), "seed: "));
  EXPECT_TRUE(IsBadInput(TrainInto(temp_.path()), "holds files but no run"));
  EXPECT_TRUE(IsBadInput(TrainInto(whole_ / "config.yaml"), "Not a directory"));
  {
    const RunFolder held = Must(RunFolder::Claim(whole_));
    EXPECT_TRUE(IsBadInput(TrainInto(whole_), "in use by another learner"));
  }
  Must(TrainInto(whole_, {"epochs=2"}));
  EXPECT_TRUE(Files(whole_) == before);

  fs::remove_all(whole_ / "checkpoints");
  before = Files(whole_);
  EXPECT_TRUE(IsBadInput(TrainInto(whole_), "no checkpoint"));
  EXPECT_TRUE(Files(whole_) == before);
}

TEST_F(RunFolderTest, AnEditedConfigCannotChangeTheRun) {
  Must(TrainInto(run_, {"epochs=2"}));
  const std::string original = Contents(run_ / "config.yaml");
  for (const auto& [from, to, message] : {std::tuple("alpha: 0.5", "alpha: 1", "algorithm.alpha: "),
                                          {"seed: 0", "seed: 3", "seed: "},
                                          {"weight: 0.8", "weight: 0.7", "env.cmps[0].weight: "}}) {
    const std::string edited = absl::StrReplaceAll(original, {{from, to}});
    WriteFile(run_ / "config.yaml", edited);
    const auto before = Files(run_);
    EXPECT_TRUE(IsBadInput(TrainInto(run_, {"epochs=4"}, edited), message));
    EXPECT_TRUE(Files(run_) == before);
  }
  ExpectResumesToTheWholeRun();
  EXPECT_THAT(Contents(run_ / "config.yaml"), HasSubstr("weight: 0.8"));
}

TEST_F(RunFolderTest, LocksARegularFileAsNfsNeeds) {
  const Descriptor file(open((whole_ / ".lock").c_str(), O_RDWR | O_CLOEXEC));
  ASSERT_TRUE(file.is_open());
  {
    const RunFolder held = Must(RunFolder::Claim(whole_));
    EXPECT_NE(flock(file.number(), LOCK_EX | LOCK_NB), 0);
  }
  ASSERT_EQ(flock(file.number(), LOCK_EX | LOCK_NB), 0);
  EXPECT_TRUE(IsBadInput(TrainInto(whole_), "in use by another learner"));
}

TEST_F(RunFolderTest, OfTwoLearnersThatClaimANewFolderOnlyOneBegins) {
  const World world(kSmallSlope);
  RunFolder first = Must(RunFolder::Claim(run_));
  RunFolder second = Must(RunFolder::Claim(run_));
  Must(first.Begin(world.config, world.spec));
  EXPECT_TRUE(IsBadInput(second.Begin(world.config, world.spec), "in use by another learner"));
}

TEST_F(RunFolderTest, AStartThatFailedDoesNotBlockItsFolder) {
  EXPECT_TRUE(Fails(TrainInto(run_, {"policy.prefit.learning_rate=1e30"}),
                    absl::StatusCode::kInternal, "pre-fit diverged"));
  ExpectResumesToTheWholeRun();
}

TEST_F(RunFolderTest, WritesNoConfigThatItCouldNotReadBack) {
  std::string yaml = "env:\n  type: slope-grid\n  cmps:\n  - map: &big\n";
  for (int row = 0; row < 300; ++row) yaml += "    - " + std::string(300, '.') + "\n";
  for (int cmp = 0; cmp < 90; ++cmp) yaml += "  - map: *big\n";
  EXPECT_TRUE(IsBadInput(TrainInto(run_, {}, yaml), "too large to store"));
  EXPECT_FALSE(fs::exists(run_));
}

TEST(RunFormat1, OpensAndResumes) {
  const TempFolder temp;
  fs::copy(SourcePath("tests/data/run-format-1"), temp.path(), fs::copy_options::recursive);
  const PolicyWeights stored = Must(ReadPolicy(temp.path()));
  EXPECT_THAT(stored.architecture.hidden, ElementsAre(4));
  EXPECT_EQ(Must(ReadRun(temp.path())).spec.cmps.at(1).name, "gwn");

  const std::string yaml = Contents(temp / "config.yaml");
  Must(TrainInto(temp.path(), {}, yaml));
  EXPECT_EQ(Must(ReadPolicy(temp.path())), stored) << "rewritten from the checkpoint";
  Must(TrainInto(temp.path(), {"epochs=3"}, yaml));
  EXPECT_EQ(Metrics(temp.path()).size(), 3);
  EXPECT_EQ(Metrics(temp.path())[1], Metrics(SourcePath("tests/data/run-format-1"))[1]);
  const std::string edited = absl::StrReplaceAll(yaml, {{"k: 30", "k: 20"}});
  WriteFile(temp / "config.yaml", edited);
  EXPECT_TRUE(IsBadInput(TrainInto(temp.path(), {}, edited), "in which this is 30, not 20"));
}

TEST(RunFormat1, ResumesWithTheSettingsAndMomentsInItsCheckpoint) {
  const TempFolder temp;
  fs::copy(SourcePath("tests/data/run-format-1-settings"), temp.path(),
           fs::copy_options::recursive);
  const std::string yaml = Contents(temp / "config.yaml");
  const std::string edited = absl::StrReplaceAll(yaml, {{"k: 6", "k: 7"}});
  WriteFile(temp / "config.yaml", edited);
  EXPECT_TRUE(IsBadInput(TrainInto(temp.path(), {}, edited), "in which this is 6, not 7"));
  Must(TrainInto(temp.path(), {"epochs=3"}, yaml));
  EXPECT_EQ(Metrics(temp.path()).size(), 3);
}

}  // namespace
}  // namespace roam
