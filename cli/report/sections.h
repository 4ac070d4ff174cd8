#pragma once

#include <vector>

#include "cli/report/figures.h"
#include "cli/report/study.h"

namespace roam {

// Each is empty if the runs have recorded nothing for it.

// learning_sections.cc
Section PretrainingSection(const Domain& domain);
Section CmpSection(const Domain& domain);
Section DistributionSection(const Domain& domain);
Section FinetuningSection(const Domain& domain);

// evaluation_section.cc
Section EvaluationSection(const Domain& domain);

// detail_sections.cc
Section HeatmapSection(const Domain& domain);
Section SettingsSection(const Domain& domain);
Section RunsSection(const Domain& domain);
Section CurvesSection(const CurvesRecord& curves, const std::vector<CurvesRecord>& all);

}  // namespace roam
