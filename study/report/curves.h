#pragma once

#include <string>
#include <vector>

#include "study/report/figures.h"
#include "study/report/grouping.h"

namespace roam {

// All indices of a short curve. Of a long one, evenly spaced ones, the ends included.
std::vector<size_t> PointsToDraw(size_t count);

// A metric against the epoch. Each unit, a run or the runs of one task, gives the interval one
// value at each epoch that it has reached.
Trace LearningCurve(std::string name, const std::vector<RunList>& units, const std::string& key);

std::vector<RunList> EachAlone(const RunList& runs);

}  // namespace roam
