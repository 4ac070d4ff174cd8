#pragma once

#include <filesystem>
#include <string>

#include "tests/support/matchers.h"
#include "tests/support/process.h"

namespace roam {

inline std::string Succeed(const Words& words, const std::filesystem::path& folder = ".") {
  const Outcome outcome = RunToEnd(words, folder);
  EXPECT_EQ(outcome.code, 0) << outcome.errors;
  return outcome.output;
}

inline void ExpectError(const Words& words, int code, const std::string& message) {
  const Outcome outcome = RunToEnd(words);
  EXPECT_EQ(outcome.code, code) << outcome.errors;
  EXPECT_THAT(outcome.errors, HasSubstr(message));
}

// For tests that run the real command on a small config in a folder of their own.
class SmallRunTest : public testing::Test {
 protected:
  SmallRunTest() { WriteFile(temp_ / "small.yaml", kSmallSlope); }

  Words Command(const std::string& name, const std::string& run, const Words& flags = {}) const {
    Words words = Roam({name, temp_ / "small.yaml", "--out", temp_ / run});
    words.insert(words.end(), flags.begin(), flags.end());
    return words;
  }

  // Trains to the end, and returns the policy.
  std::string Train(const std::string& run, const Words& flags = {}) const {
    const Outcome outcome = RunToEnd(Command("train", run, flags));
    EXPECT_EQ(outcome.code, 0) << outcome.errors;
    return Policy(run);
  }

  std::string Policy(const std::string& run) const {
    return Contents(temp_ / run / "policy.safetensors");
  }

  int EpochsLogged(const std::string& run) const {
    const std::filesystem::path metrics = temp_ / run / "metrics.jsonl";
    return exists(metrics) ? static_cast<int>(std::ranges::count(Contents(metrics), '\n')) : 0;
  }

  void AwaitMoreEpochs(const std::string& run) const {
    const int wanted = EpochsLogged(run) + 3;
    ASSERT_TRUE(Eventually([&] { return EpochsLogged(run) >= wanted; }));
  }

  // Finishes a run that was stopped somewhere, and compares it with one that never was.
  void ExpectSameAsUndisturbed(const std::string& run) const {
    const int epochs = EpochsLogged(run) + 2;
    const Words flags = {"--epochs", std::to_string(epochs)};
    EXPECT_TRUE(Train(run, flags) == Train("undisturbed", flags));
    EXPECT_EQ(EpochsLogged(run), epochs);
  }

  TempFolder temp_;
};

}  // namespace roam
