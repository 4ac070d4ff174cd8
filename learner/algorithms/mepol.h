#pragma once

#include <memory>

#include "learner/algorithms/algorithm.h"
#include "learner/entropy/measure.h"
#include "learner/update/engine.h"

namespace roam {

// αMEPOL (thesis chapter 9). With alpha 1 and a single group it is MEPOL (chapter 8).
std::unique_ptr<Algorithm> MakeMepol(const RunConfig& config, const EnvSpec& spec,
                                     EntropyMeasure measure, std::unique_ptr<UpdateEngine> engine,
                                     ThreadPool& pool);

}  // namespace roam
