#include "study/report/metrics_file.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <fstream>
#include <limits>

#include "core/base/formats/json_fields.h"
#include "core/base/text.h"

namespace roam {
namespace {

// MEPOL has one group an epoch, which makes no distribution.
constexpr size_t kEnoughGroups = 20;
constexpr size_t kMostEpochsOfGroups = 10;

void AddLine(const Json& line, RunRecord& run) {
  const auto add = [&](const std::string& key, const Json& value) {
    if (!value.is_number()) return;
    std::vector<double>& column = run.metrics[key];
    column.resize(run.epochs.size(), kMissing);
    column.back() = NumberOf(value);
  };
  run.epochs.push_back(Field(line, "epoch").get<int>());
  for (const auto& [key, value] : line.items()) {
    if (key != "epoch") add(key, value);
  }
  for (const std::string& cmp : run.cmps) {
    add(kEntropyOfCmp + cmp, Field(Field(line, "entropy_by_env"), cmp));
  }
}

std::vector<GroupEntropy> GroupsOf(const Json& line) {
  std::vector<GroupEntropy> groups;
  for (const Json& group : Field(line, "groups")) {
    const double entropy = NumberOf(Field(group, "entropy"));
    if (!std::isfinite(entropy)) continue;
    groups.push_back({.cmp = TextOf(Field(group, "env")), .entropy = entropy});
  }
  return groups;
}

void CompleteColumns(RunRecord& run) {
  for (auto& [key, column] : run.metrics) column.resize(run.epochs.size(), kMissing);
  if (!run.metrics.contains("seconds")) return;
  std::vector<double> elapsed = run.metrics["seconds"];
  double sum = 0;
  for (double& seconds : elapsed) seconds = sum += std::isfinite(seconds) ? seconds : 0;
  run.metrics["elapsed"] = std::move(elapsed);
}

}  // namespace

absl::Status ReadMetrics(RunRecord& run) {
  const std::filesystem::path path = run.folder / "metrics.jsonl";
  std::ifstream file;
  // In someone else's run it may be a link to a device that never ends.
  if (std::error_code ignored; is_regular_file(path, ignored)) file.open(path);
  if (!file.is_open()) return BadInput("cannot read metrics.jsonl");
  std::deque<std::vector<GroupEntropy>> recent;
  std::vector<int> bad_lines;
  int number = 0;
  for (std::string text; std::getline(file, text);) {
    ++number;
    if (text.find_first_not_of(" \r") == std::string::npos) continue;
    const Json line = ParseJson(text).value_or(nullptr);
    const Json& epoch = Field(line, "epoch");
    if (!epoch.is_number_integer() || NumberOf(epoch) <= run.epochs_done() ||
        NumberOf(epoch) > std::numeric_limits<int>::max()) {
      // A last line without its end may be being written.
      if (!file.eof() || run.finished()) bad_lines.push_back(number);
      continue;
    }
    AddLine(line, run);
    recent.push_front(GroupsOf(line));
    if (recent.size() > kMostEpochsOfGroups) recent.pop_back();
  }
  if (file.bad()) return BadInput("cannot read metrics.jsonl");
  CompleteColumns(run);
  for (const std::vector<GroupEntropy>& groups : recent) {
    if (run.last_groups.size() >= kEnoughGroups) break;
    run.last_groups.insert(run.last_groups.end(), groups.begin(), groups.end());
  }
  if (!bad_lines.empty()) {
    run.problems.push_back(absl::StrCat("metrics.jsonl: skipped ",
                                        Counted(std::ssize(bad_lines), "damaged line"),
                                        ", the first at line ", bad_lines[0]));
  } else if (const int lacking = run.epochs_done() - static_cast<int>(run.epochs.size())) {
    run.problems.push_back(absl::StrCat("metrics.jsonl lacks ", Counted(lacking, "epoch")));
  }
  return absl::OkStatus();
}

}  // namespace roam
