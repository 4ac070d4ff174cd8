#include "study/report/curves.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace roam {
namespace {

constexpr size_t kMostPoints = 500;

std::vector<int> EpochsWith(const std::vector<RunList>& units, const std::string& key) {
  std::set<int> epochs;
  for (const RunList& unit : units) {
    for (const RunRecord* run : unit) {
      const auto column = run->metrics.find(key);
      if (column == run->metrics.end()) continue;
      for (size_t i = 0; i < run->epochs.size(); ++i) {
        if (std::isfinite(column->second[i])) epochs.insert(run->epochs[i]);
      }
    }
  }
  return {epochs.begin(), epochs.end()};
}

Estimate OverUnits(const std::vector<RunList>& units, const std::string& key, int epoch) {
  std::vector<double> means;
  std::vector<double> values;
  for (const RunList& unit : units) {
    values.clear();
    for (const RunRecord* run : unit) values.push_back(run->At(key, epoch));
    means.push_back(EstimateMean(values).mean);
  }
  return EstimateMean(means);
}

}  // namespace

std::vector<size_t> PointsToDraw(size_t count) {
  std::vector<size_t> points(std::min(count, kMostPoints));
  for (size_t i = 1; i < points.size(); ++i) points[i] = i * (count - 1) / (points.size() - 1);
  return points;
}

Trace LearningCurve(std::string name, const std::vector<RunList>& units, const std::string& key) {
  Trace trace{.name = std::move(name)};
  const std::vector<int> epochs = EpochsWith(units, key);
  for (const size_t point : PointsToDraw(epochs.size())) {
    const int epoch = epochs[point];
    trace.x.push_back(epoch);
    trace.steps.push_back(OverUnits(units, "env_steps", epoch).mean);
    trace.seconds.push_back(OverUnits(units, "elapsed", epoch).mean);
    trace.y.push_back(OverUnits(units, key, epoch));
  }
  return trace;
}

std::vector<RunList> EachAlone(const RunList& runs) {
  std::vector<RunList> units(runs.size());
  for (size_t i = 0; i < runs.size(); ++i) units[i] = {runs[i]};
  return units;
}

}  // namespace roam
