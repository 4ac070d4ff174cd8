#pragma once

#include <vector>

#include "study/report/figures.h"
#include "study/report/study.h"

namespace roam {

// Each is empty if the runs have recorded nothing for it.

// learning_sections.cc
Section PretrainingSection(const DomainRuns& domain);
Section CmpSection(const DomainRuns& domain);
Section DistributionSection(const DomainRuns& domain);
Section FinetuningSection(const DomainRuns& domain);

// evaluation_section.cc
Section EvaluationSection(const DomainRuns& domain);

// noise_section.cc
Section NoiseSection(const DomainRuns& domain);

// detail_sections.cc
Section HeatmapSection(const DomainRuns& domain);
Section SettingsSection(const DomainRuns& domain);
Section RunsSection(const DomainRuns& domain);
Section CurvesSection(const CurvesRecord& curves, const std::vector<CurvesRecord>& all);

}  // namespace roam
