#pragma once

#include <memory>
#include <string>
#include <vector>

#include "learner/algorithms/algorithm.h"
#include "learner/training/evaluation.h"
#include "tests/support/fixtures.h"
#include "tests/support/matchers.h"

namespace roam {

// An algorithm with its environment, without a run folder.
struct Learner {
  explicit Learner(const std::string& yaml, const std::vector<std::string>& overrides = {},
                   int threads = 2)
      : world(yaml, overrides, threads) {
    Must(algorithm->Initialise({}));
  }

  absl::StatusOr<UpdateReport> Epoch(int epoch, const std::stop_token& stop = {}) {
    const RolloutPlan plan = algorithm->Plan(epoch);
    return algorithm->Update(plan, world.Collect(plan, algorithm->Sampler(epoch)), stop);
  }

  // Returns the last report.
  UpdateReport Train(int epochs) {
    for (int epoch = 1; epoch < epochs; ++epoch) Must(Epoch(epoch));
    return Must(Epoch(epochs));
  }

  EvaluationJob Job() {
    return {.spec = world.spec,
            .policy = algorithm->policy(),
            .source = world.source,
            .pool = world.pool,
            .episodes = 100};
  }

  double Score(int cmp) { return Must(Evaluate(Job(), cmp, {})).entropy; }

  World world;
  std::unique_ptr<Algorithm> algorithm = Must(MakeAlgorithm(world.config, world.spec, world.pool));
};

}  // namespace roam
