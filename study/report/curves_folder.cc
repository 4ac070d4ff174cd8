#include "study/report/curves_folder.h"

#include <algorithm>

#include "core/base/config/key_error.h"
#include "core/base/formats/json_fields.h"
#include "study/report/curves.h"

namespace roam {
namespace {

constexpr int kCurvesFormat = 1;

bool IsNumbers(const Json& json, bool allow_null) {
  return json.is_array() && std::all_of(json.begin(), json.end(), [&](const Json& value) {
           return value.is_number() || (allow_null && value.is_null());
         });
}

absl::StatusOr<Trace> ToTrace(const Json& series, const Json& x, const std::string& key) {
  const Json& runs = Field(series, "runs");
  if (!Field(series, "name").is_string() || !runs.is_array()) {
    return BadInput(key, ": expected a name and a list of runs");
  }
  for (size_t i = 0; i < runs.size(); ++i) {
    if (IsNumbers(runs[i], true) && runs[i].size() == x.size()) continue;
    return BadInput(key, ".runs[", i, "]: expected ", x.size(),
                    " numbers or nulls, one for each x");
  }
  Trace trace{.name = TextOf(Field(series, "name"))};
  std::vector<double> values(runs.size());
  for (const size_t point : PointsToDraw(x.size())) {
    for (size_t i = 0; i < runs.size(); ++i) values[i] = NumberOf(runs[i][point]);
    const Estimate estimate = EstimateMean(values);
    if (estimate.count == 0) continue;
    trace.x.push_back(NumberOf(x[point]));
    trace.y.push_back(estimate);
  }
  return trace;
}

absl::StatusOr<Chart> ToChart(const Json& json, const std::string& key) {
  const Json& series = Field(json, "series");
  if (!IsNumbers(Field(json, "x"), false)) return BadInput(key, ".x: expected a list of numbers");
  if (!series.is_array()) return BadInput(key, ".series: expected a list");
  Chart chart{.title = TextOf(Field(json, "title")),
              .x_label = TextOf(Field(json, "x_label")),
              .y_label = TextOf(Field(json, "y_label"))};
  for (size_t i = 0; i < series.size(); ++i) {
    ROAM_ASSIGN_OR_RETURN(chart.traces.emplace_back(),
                          ToTrace(series[i], Field(json, "x"), ChildKey(key + ".series", i)));
  }
  return chart;
}

}  // namespace

absl::StatusOr<CurvesRecord> ReadCurves(const std::filesystem::path& folder) {
  ROAM_ASSIGN_OR_RETURN(const Json json, ReadJsonFile(folder / kCurvesFile));
  ROAM_RETURN_IF_ERROR(CheckFormat(json, kCurvesFile, kCurvesFormat));
  const Json& charts = Field(json, "charts");
  if (!charts.is_array()) return BadInput(kCurvesFile, ": charts: expected a list");
  CurvesRecord curves{.name = TextOf(Field(json, "name")),
                      .settings = Flatten(Field(json, "settings")),
                      .charts = {}};
  if (curves.name.empty()) curves.name = folder;
  for (size_t i = 0; i < charts.size(); ++i) {
    ROAM_ASSIGN_OR_RETURN(curves.charts.emplace_back(),
                          ToChart(charts[i], absl::StrCat(kCurvesFile, ": charts[", i, "]")));
  }
  return curves;
}

}  // namespace roam
