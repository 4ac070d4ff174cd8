#pragma once

#include <memory>

#include "learner/run/trainer.h"

namespace roam {

class Metrics;

// Publishes a run's progress to `metrics`, which must outlive the result.
std::unique_ptr<TrainingObserver> MakeLearningMetrics(Metrics& metrics, int target_epochs);

}  // namespace roam
