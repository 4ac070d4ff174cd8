#include "study/sweep/runner.h"

#include <algorithm>
#include <condition_variable>
#include <fstream>
#include <mutex>
#include <thread>

#include "core/base/output.h"
#include "core/base/status.h"
#include "core/base/system/log.h"
#include "core/base/system/wait.h"
#include "core/base/text.h"
#include "launch/process/child.h"

namespace roam {
namespace {

constexpr double kProgressSeconds = 60;
constexpr double kExitPollSeconds = 0.005;
constexpr int kSignalled = 128;
constexpr std::streamoff kLogTailBytes = 2000;

// The last error in a job's log since `start`, or else its last line.
std::string LastWords(const Job& job, std::streamoff start = 0) {
  std::ifstream file(job.LogFile(), std::ios::ate);
  file.seekg(std::max(start, static_cast<std::streamoff>(file.tellg()) - kLogTailBytes));
  constexpr std::string_view kError = "roam: error: ";
  std::string last;
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(kError)) return line.substr(kError.size());
    last = line;
  }
  return last;
}

absl::Status Execute(const Job& job, const SweepPlan& plan, const SweepOptions& options,
                     const std::stop_token& stop) {
  ROAM_RETURN_IF_ERROR(job.Prepare(plan.out));
  Child::Command process = ThisProgram(job.Arguments(options));
  process.error_file = job.LogFile();
  ROAM_RETURN_IF_ERROR(AppendToFile(job.LogFile(), "$ " + ShellCommand(process.words) + "\n"));
  const auto start = static_cast<std::streamoff>(file_size(job.LogFile()));
  ROAM_ASSIGN_OR_RETURN(const std::unique_ptr<Child> child, Child::Start(std::move(process)));
  // A Python module may print before the result.
  std::string last_line;
  while (std::optional<std::string> line = child->ReadLine(stop)) last_line = *std::move(line);
  while (!child->ExitCode()) {
    // The child is then stopped, which costs its run no more than the epoch under way.
    if (!Pause(kExitPollSeconds, stop)) return Interrupted();
  }
  const int code = child->ExitCode().value_or(0);
  if (code == 0) return job.Conclude(last_line);
  const std::string cause = code > kSignalled ? absl::StrCat("ended by signal ", code - kSignalled)
                                              : LastWords(job, start);
  return absl::InternalError(absl::StrCat(cause, "; see ", job.LogFile().string()));
}

class Runner {
 public:
  Runner(const SweepPlan& plan, const SweepOptions& options, std::stop_token stop)
      : plan_(plan), options_(options), stop_(std::move(stop)) {
    for (const bool pending : PendingJobs(plan)) {
      states_.push_back(pending ? State::kWaiting : State::kDone);
    }
    total_ = std::ranges::count(states_, State::kWaiting);
  }

  absl::StatusOr<std::vector<Note>> Run() {
    Log(Counted(std::ssize(states_), "job"), " in ", plan_.out.string(), ", of which ", total_,
        " still to run");
    {
      const std::jthread progress([this](const std::stop_token& done) { ShowProgress(done); });
      std::vector<std::jthread> workers(std::min<int64_t>(options_.jobs, total_));
      for (std::jthread& worker : workers) worker = std::jthread([this] { Work(); });
    }
    if (stop_.stop_requested()) return Interrupted();
    std::ranges::sort(failures_, {}, &Note::folder);
    return std::move(failures_);
  }

 private:
  enum class State : uint8_t { kWaiting, kRunning, kDone, kFailed };

  std::string Name(size_t index) const {
    return plan_.jobs[index].Result().lexically_relative(plan_.out);
  }

  // Blocks while every job that is left needs one that is running.
  std::optional<size_t> Take() {
    std::unique_lock lock(mutex_);
    while (!stop_.stop_requested() && std::ranges::count(states_, State::kWaiting) > 0) {
      for (size_t i = 0; i < states_.size(); ++i) {
        const std::optional<size_t> needs = plan_.jobs[i].needs;
        if (states_[i] != State::kWaiting || (needs && states_[*needs] != State::kDone)) continue;
        states_[i] = State::kRunning;
        return i;
      }
      changed_.wait(lock);
    }
    return std::nullopt;
  }

  void Settle(size_t index, const absl::Status& status, double seconds) {
    const std::lock_guard lock(mutex_);
    changed_.notify_all();
    states_[index] = status.ok() ? State::kDone : State::kFailed;
    if (stop_.stop_requested()) return;
    const std::string count = absl::StrCat("[", ++settled_, "/", total_, "] ");
    if (status.ok()) return Log(count, "finished ", Name(index), " in ", FormatDuration(seconds));
    int64_t skipped = 0;
    for (size_t i = 0; i < states_.size(); ++i) {
      if (plan_.jobs[i].needs != index) continue;
      states_[i] = State::kFailed;
      ++skipped;
    }
    settled_ += skipped;
    std::string text = absl::StrCat("failed: ", status.message());
    if (skipped > 0)
      absl::StrAppend(&text, ". Skipped ", Counted(skipped, "job"), " that needed it");
    Log(count, Name(index), " ", text);
    failures_.push_back({.folder = plan_.jobs[index].Result(), .text = std::move(text)});
  }

  void Work() {
    while (const std::optional<size_t> index = Take()) {
      const Job& job = plan_.jobs[*index];
      const Stopwatch watch;
      const absl::Status status = Catching("roam sweep", [&] {
        // The job that it waited for may have left the policy as it was.
        if (job.IsDone()) return absl::OkStatus();
        if (job.kind == Job::Kind::kTrain) Log("started ", Name(*index));
        return Execute(job, plan_, options_, stop_);
      });
      Settle(*index, status, watch.Seconds());
    }
  }

  void ShowProgress(const std::stop_token& done) {
    while (Pause(kProgressSeconds, done)) {
      const std::lock_guard lock(mutex_);
      for (size_t i = 0; i < states_.size(); ++i) {
        if (states_[i] == State::kRunning) Log(Name(i), ": ", LastWords(plan_.jobs[i]));
      }
    }
  }

  const SweepPlan& plan_;
  const SweepOptions& options_;
  std::stop_token stop_;
  int64_t total_ = 0;

  std::mutex mutex_;  // Guards the rest.
  std::condition_variable changed_;
  std::vector<State> states_;
  int64_t settled_ = 0;
  std::vector<Note> failures_;
};

}  // namespace

std::vector<bool> PendingJobs(const SweepPlan& plan) {
  std::vector<bool> pending(plan.jobs.size());
  for (size_t i = 0; i < pending.size(); ++i) {
    const Job& job = plan.jobs[i];
    pending[i] = (job.needs && pending[*job.needs]) || !job.IsDone();
  }
  return pending;
}

absl::StatusOr<std::vector<Note>> RunJobs(const SweepPlan& plan, const SweepOptions& options,
                                          const std::stop_token& stop) {
  return Runner(plan, options, stop).Run();
}

}  // namespace roam
