#pragma once

#include <filesystem>
#include <string>
#include <variant>
#include <vector>

#include "study/report/figures.h"
#include "study/report/statistics.h"
#include "study/report/study.h"

namespace roam {

// Final results, for the page, the terminal and JSON alike. Unfinished runs count only where
// they have been evaluated.
struct SummaryTable {
  struct Column {
    std::string key;
    std::string heading;  // Empty: only in JSON.
    int decimals = 3;
    bool shows_interval = true;
  };
  using Label = std::variant<std::string, int>;
  struct Row {
    std::vector<Label> labels;
    std::vector<std::vector<double>> samples;  // For each column, a value per seed or task.
    InterquartileMean iqm = {};                // Of each run's result, where there is one.
  };

  std::string title;
  std::vector<std::string> labels;
  std::vector<Column> columns;
  std::vector<Row> rows = {};
};

SummaryTable PretrainingTable(const DomainRuns& domain);
SummaryTable EvaluationTable(const DomainRuns& domain);
SummaryTable FinetuningTable(const DomainRuns& domain);  // Pooled over each family of tasks.
SummaryTable TasksTable(const DomainRuns& domain);

TextTable ToText(const SummaryTable& table);
std::string SummaryText(const Study& study);
std::string SummaryJson(const Study& study, const std::filesystem::path& page);

}  // namespace roam
