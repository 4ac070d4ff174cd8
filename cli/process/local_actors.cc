#include "cli/process/local_actors.h"

#include <memory>
#include <utility>
#include <vector>

#include "cli/process/child.h"
#include "core/base/status.h"
#include "core/base/system/log.h"
#include "core/base/system/stopwatch.h"
#include "core/base/system/wait.h"

namespace roam {
namespace {

// Still this very build if the file is replaced while the run lasts.
constexpr const char* kThisProgram = "/proc/self/exe";
constexpr double kPollSeconds = 0.05;
constexpr double kEarlyDeathSeconds = 2;
constexpr int kMaxEarlyDeaths = 10;

// An actor and its env server, which start and end together.
class Pair {
 public:
  absl::Status StartEnvServer() {
    if (envserver_ != nullptr) return absl::OkStatus();
    age_.Lap();
    ROAM_ASSIGN_OR_RETURN(
        envserver_, Child::Start(kThisProgram, {"roam", "envserver", "--listen", "127.0.0.1:0"}));
    return absl::OkStatus();
  }

  absl::Status StartActor(const Address& learner) {
    if (actor_ != nullptr) return absl::OkStatus();
    const std::optional<std::string> address = envserver_->ReadLine();
    if (!address) return absl::OkStatus();  // Reap() will find out why.
    ROAM_ASSIGN_OR_RETURN(
        actor_, Child::Start(kThisProgram, {"roam", "actor", "--learner", learner.ToString(),
                                            "--envserver", *address}));
    return absl::OkStatus();
  }

  absl::Status Reap() {
    const std::optional<int> actor_code = actor_ != nullptr ? actor_->ExitCode() : std::nullopt;
    const std::optional<int> code = actor_code ? actor_code : envserver_->ExitCode();
    if (!code) return absl::OkStatus();
    const std::string death =
        absl::StrCat("a local ", actor_code ? "actor" : "env server", " exited with code ", *code);
    early_deaths_ = age_.Seconds() < kEarlyDeathSeconds ? early_deaths_ + 1 : 0;
    if (early_deaths_ >= kMaxEarlyDeaths) {
      return absl::InternalError(absl::StrCat(death, ", ", early_deaths_, " times in a row"));
    }
    Warn(death, "; starting another");
    actor_.reset();
    envserver_.reset();
    return absl::OkStatus();
  }

 private:
  std::unique_ptr<Child> envserver_;
  std::unique_ptr<Child> actor_;
  Stopwatch age_;
  int early_deaths_ = 0;
};

absl::Status Supervise(int count, const Address& learner, const std::stop_token& stop) {
  std::vector<Pair> pairs(count);
  while (true) {
    // All servers first, so that they load side by side.
    for (Pair& pair : pairs) ROAM_RETURN_IF_ERROR(pair.StartEnvServer());
    for (Pair& pair : pairs) ROAM_RETURN_IF_ERROR(pair.StartActor(learner));
    if (!Pause(kPollSeconds, stop)) return absl::OkStatus();
    for (Pair& pair : pairs) ROAM_RETURN_IF_ERROR(pair.Reap());
  }
}

}  // namespace

LocalActors::LocalActors(int count, const Address& learner, std::stop_source give_up)
    : supervisor_([=, this, give_up = std::move(give_up)](const std::stop_token& stop) mutable {
        failure_ = Supervise(count, learner, stop);
        if (!failure_.ok()) give_up.request_stop();
      }) {}

absl::Status LocalActors::Stop() {
  supervisor_.request_stop();
  supervisor_.join();
  return failure_;
}

}  // namespace roam
