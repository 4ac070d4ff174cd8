#include <algorithm>
#include <cmath>

#include "core/base/formats/json_fields.h"
#include "core/base/text.h"
#include "study/report/summary.h"

namespace roam {
namespace {

constexpr int kSummaryFormat = 1;

void AddRows(const DomainRuns& domain, const SummaryTable& table, Json& rows) {
  for (const SummaryTable::Row& row : table.rows) {
    Json json = {{"environment", domain.name}};
    for (size_t i = 0; i < row.labels.size(); ++i) {
      std::visit([&](const auto& label) { json[table.labels[i]] = label; }, row.labels[i]);
    }
    for (size_t i = 0; i < row.samples.size(); ++i) {
      const Estimate estimate = EstimateMean(row.samples[i]);
      if (estimate.count == 0) continue;
      json[table.columns[i].key] = {{"mean", estimate.mean},
                                    {"ci95", estimate.margin},
                                    {"sd", estimate.deviation},
                                    {"n", estimate.count},
                                    {"values", row.samples[i]}};
    }
    if (!std::isnan(row.iqm.value)) {
      json["iqm"] = {{"value", row.iqm.value}, {"low", row.iqm.low}, {"high", row.iqm.high}};
    }
    rows.push_back(std::move(json));
  }
}

}  // namespace

TextTable ToText(const SummaryTable& table) {
  TextTable text{.title = table.title, .rows = {table.labels}};
  for (const SummaryTable::Row& row : table.rows) {
    TextRow& cells = text.rows.emplace_back();
    for (const SummaryTable::Label& label : row.labels) {
      cells.push_back(std::visit([](const auto& value) { return absl::StrCat(value); }, label));
    }
  }
  for (size_t i = 0; i < table.columns.size(); ++i) {
    const SummaryTable::Column& column = table.columns[i];
    const auto has_value = [&](const auto& row) { return EstimateMean(row.samples[i]).count > 0; };
    if (column.heading.empty() || std::ranges::none_of(table.rows, has_value)) continue;
    text.rows[0].push_back(column.heading);
    for (size_t row = 0; row < table.rows.size(); ++row) {
      Estimate estimate = EstimateMean(table.rows[row].samples[i]);
      if (!column.shows_interval) estimate.margin = kMissing;
      text.rows[row + 1].push_back(FormatEstimate(estimate, column.decimals));
    }
  }
  if (std::ranges::all_of(table.rows, [](const auto& row) { return std::isnan(row.iqm.value); }))
    return text;
  text.rows[0].emplace_back("IQM");
  for (size_t row = 0; row < table.rows.size(); ++row) {
    text.rows[row + 1].push_back(table.rows[row].iqm.Format(/*decimals=*/3));
  }
  return text;
}

std::string SummaryText(const Study& study) {
  std::string text;
  for (const DomainRuns& domain : study.domains) {
    for (const SummaryTable& table :
         {PretrainingTable(domain), EvaluationTable(domain), FinetuningTable(domain)}) {
      if (table.rows.empty()) continue;
      absl::StrAppend(&text, Printable(domain.name), ". ", table.title, ":\n",
                      FormatColumns(ToText(table).rows, "  "), "\n");
    }
  }
  return text.empty() ? text : text + "Means ± 95% Student t intervals.\n";
}

std::string SummaryJson(const Study& study, const std::filesystem::path& page) {
  Json json = {{"format", kSummaryFormat}, {"title", study.title}, {"report", page.string()}};
  for (const char* key : {"pretraining", "evaluations", "finetuning", "tasks", "notes"}) {
    json[key] = Json::array();
  }
  for (const DomainRuns& domain : study.domains) {
    AddRows(domain, PretrainingTable(domain), json["pretraining"]);
    AddRows(domain, EvaluationTable(domain), json["evaluations"]);
    AddRows(domain, FinetuningTable(domain), json["finetuning"]);
    AddRows(domain, TasksTable(domain), json["tasks"]);
  }
  for (const Note& note : study.notes) {
    json["notes"].push_back({{"folder", note.folder}, {"text", note.text}});
  }
  return Dump(json);
}

}  // namespace roam
