#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "study/report/flat_settings.h"
#include "study/report/study.h"

// Two entropies compare only if they share a measure: the settings that say what was estimated,
// such as features, k and group size. Equal measures have equal settings, however they were spelt.

namespace roam {

// `config` and `spec` are a run's config.yaml and spec.json.
FlatSettings TrainingMeasure(const Json& config, const Json& spec);

// `stated` is what `roam eval --json` says of its settings. `spec` stands in for what that lacks.
FlatSettings EvaluationMeasure(const Json& stated, const Json& spec, int64_t run_seed);

// Fills in the names of the domain's training measures, and renames namesake evaluations of
// different measures, so that whatever shares a name can be pooled.
void NameMeasures(DomainRuns& domain);

// "Mean entropy (k=4)", or just the name if the measure needs none.
std::string WithMeasure(const std::string& name, const std::string& measure);

}  // namespace roam
