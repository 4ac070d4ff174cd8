#include "learner/run/progress_publisher.h"

#include <utility>

namespace roam {

ProgressPublisher::ProgressPublisher(Fleet& fleet, RunProgress start)
    : fleet_(fleet), progress_(std::move(start)) {
  fleet_.Publish(progress_);
}

void ProgressPublisher::OnStart(const EnvSpec& /*spec*/, int epochs_done, int64_t env_steps) {
  progress_.epoch = epochs_done;
  progress_.env_steps = env_steps;
  fleet_.Publish(progress_);
}

void ProgressPublisher::OnEpoch(const EpochReport& report) {
  progress_.epoch = report.epoch;
  progress_.env_steps = report.env_steps;
  progress_.seconds_left = report.seconds_left;
  progress_.average_return = report.update.Get("average_return");
  progress_.entropy_mean = report.update.Get("entropy_mean");
  progress_.entropy_cvar = report.update.Get("entropy_cvar");
  fleet_.Publish(progress_);
}

}  // namespace roam
