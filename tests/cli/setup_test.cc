// How ./run finds or fetches an installer. The installer itself is a script that logs its calls.

#include "absl/strings/str_split.h"
#include "tests/support/loopback.h"
#include "tests/support/matchers.h"
#include "tests/support/process.h"

namespace roam {
namespace {

namespace fs = std::filesystem;

constexpr const char* kInstaller = R"(#!/bin/sh
echo "${0##*/} $*" >> "$HOME/calls"
while [ "$1" != --prefix ]; do shift; done
mkdir -p "$2"
)";

class SetupTest : public testing::Test {
 protected:
  // The PATH has the basic tools and no installer.
  SetupTest() {
    fs::create_directory(temp_ / "bin");
    const Outcome tools = RunToEnd(
        {"bash", "-c",
         "type -P basename chmod curl wget dirname flock mkdir mv realpath rm sha256sum touch"});
    for (const std::string_view tool : absl::StrSplit(tools.output, '\n', absl::SkipEmpty())) {
      fs::create_symlink(tool, temp_ / "bin" / fs::path(tool).filename());
    }
    WriteFile(temp_ / "installer", kInstaller);
    WriteFile(temp_ / "cpu.yml", "dependencies:\n  # why\n  - a=1=cpu*  # why\n  - b\n");
  }

  void Install(const std::string& name, const std::string& script = kInstaller) const {
    WriteFile(temp_ / "bin" / name, script);
    fs::permissions(temp_ / "bin" / name, fs::perms::owner_all);
  }

  Outcome SetUpFrom(const std::string& url = "file:///unused") const {
    return RunToEnd(
        {"env", "-i", "HOME=" + temp_.path().string(), "ROAM_MICROMAMBA_URL=" + url, "bash", "-c",
         R"(set -euo pipefail; PATH=$HOME/bin; source "$0"; environment_prefix cpu.yml)",
         SourcePath("scripts/environment.sh")},
        temp_.path());
  }

  std::string Calls() const { return fs::exists(temp_ / "calls") ? Contents(temp_ / "calls") : ""; }

  TempFolder temp_;
};

TEST_F(SetupTest, FetchesMicromambaAndInstallsOncePerEnvironmentFile) {
  const std::string digest = RunToEnd({"sha256sum", temp_ / "installer"}).output.substr(0, 64);
  const FileServer releases({{"/micromamba", kInstaller}, {"/micromamba.sha256", digest}});
  const Outcome first = SetUpFrom(releases.Url("/micromamba"));
  ASSERT_EQ(first.code, 0) << first.errors;
  EXPECT_TRUE(first.output.starts_with((temp_ / ".cache/roam/envs/cpu-").string())) << first.output;
  EXPECT_TRUE(Calls().starts_with("micromamba create "));

  EXPECT_EQ(SetUpFrom().output, first.output);
  EXPECT_EQ(std::ranges::count(Calls(), '\n'), 1);
  WriteFile(temp_ / "cpu.yml", "dependencies:\n  - b\n");
  EXPECT_NE(SetUpFrom().output, first.output);
  EXPECT_EQ(std::ranges::count(Calls(), '\n'), 2);
}

TEST_F(SetupTest, RunsNoDownloadThatIsDamagedOrMissing) {
  const FileServer releases({{"/micromamba", kInstaller}, {"/micromamba.sha256", "0123"}});
  for (const auto& [path, message] :
       {std::pair("/micromamba", "does not match its published checksum"),
        {"/absent", "could not download"}}) {
    const Outcome outcome = SetUpFrom(releases.Url(path));
    EXPECT_EQ(outcome.code, 1);
    EXPECT_THAT(outcome.errors, HasSubstr(message));
    EXPECT_EQ(Calls(), "");
  }
}

TEST_F(SetupTest, PrefersMicromambaThenMambaThenConda) {
  for (const std::string name : {"conda", "mamba", "micromamba"}) {
    Install(name);
    fs::remove_all(temp_ / ".cache");
    fs::remove(temp_ / "calls");
    EXPECT_EQ(SetUpFrom().code, 0);
    EXPECT_THAT(Calls(),
                AllOf(testing::StartsWith(name + " create "), testing::EndsWith(" a=1=cpu* b\n")));
  }
}

TEST_F(SetupTest, AFailedInstallationIsTriedAgain) {
  Install("conda", std::string(kInstaller) + "exit 1");
  EXPECT_THAT(SetUpFrom().errors, HasSubstr("conda could not install cpu.yml"));
  Install("conda");
  EXPECT_EQ(SetUpFrom().code, 0);
  EXPECT_EQ(std::ranges::count(Calls(), '\n'), 2);
}

}  // namespace
}  // namespace roam
