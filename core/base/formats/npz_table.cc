#include "core/base/formats/npz_table.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include <fnmatch.h>
#include <nlohmann/json.hpp>

#include "core/base/formats/dataset_files.h"
#include "core/base/formats/npz.h"
#include "core/base/json.h"
#include "core/base/status.h"
#include "core/base/system/machine.h"
#include "core/base/text.h"

namespace roam {
namespace {

namespace fs = std::filesystem;

constexpr const char* kFeatures = "features";

absl::Status Append(const Table& more, Table& table) {
  if (table.rows > 0 && more.columns != table.columns) {
    return BadInput("it has ", Counted(more.columns, "column"), "; expected ", table.columns,
                    ", as before");
  }
  // The vector may double as it grows, and the points are copied once more.
  if (std::ssize(table.values) + std::ssize(more.values) > UsableMemoryBytes() / 32)
    return BadInput("the rows so far cannot fit in memory; pick fewer columns");
  table.rows += more.rows;
  table.columns = more.columns;
  table.names = more.names;
  table.values.insert(table.values.end(), more.values.begin(), more.values.end());
  return absl::OkStatus();
}

absl::StatusOr<std::vector<std::string>> ChooseArrays(std::vector<std::string> names,
                                                      const std::string& pattern) {
  const auto has = [&](const std::string& name) { return std::ranges::count(names, name) > 0; };
  if (names.empty()) return BadInput("this zip archive holds no array; save a spreadsheet as CSV");
  if (has(pattern)) return std::vector{pattern};
  if (pattern.empty()) {
    if (names.size() == 1) return names;
    if (has(kFeatures) && has("cmp_parameters")) return std::vector<std::string>{kFeatures};
    return BadInput("it holds ", names.size(), " arrays, so --array must pick; ",
                    Suggestion("", names));
  }
  const std::string suggestion = Suggestion(pattern, names);
  std::erase_if(names, [&](const std::string& name) {
    return fnmatch(pattern.c_str(), name.c_str(), 0) != 0;
  });
  if (names.empty()) return BadInput("it has no array ", Quoted(pattern), "; ", suggestion);
  return names;
}

struct Dataset {
  std::vector<std::string> features;
  std::vector<std::string> measured;
};

absl::StatusOr<Dataset> ParseDescription(const Json& json) {
  try {
    Dataset dataset;
    json.at("spec").at("features").get_to(dataset.features);
    for (const Json& feature : json.at("spec").at("evaluation").at("features"))
      dataset.measured.push_back(dataset.features.at(feature.get<size_t>()));
    return dataset;
  } catch (const std::exception& error) {
    return BadInput("not a dataset's description: ", error.what());
  }
}

absl::Status AppendEpisode(std::string_view bytes, const TablePart& part,
                           std::span<const std::string> names, Table& table) {
  ROAM_ASSIGN_OR_RETURN(const NpzReader archive, NpzReader::Open(bytes));
  ROAM_ASSIGN_OR_RETURN(NpyArray array, archive.Read(part.array));
  // Here the first axis is known to be the step, so an image is one point.
  if (array.shape.size() > 2)
    array.shape = {array.shape[0], std::ssize(array.values) / array.shape[0]};
  ROAM_ASSIGN_OR_RETURN(const Table rows, ToTable(std::move(array), part.columns, names));
  return Append(rows, table);
}

}  // namespace

absl::StatusOr<Table> ParseNpz(std::string_view bytes, const TablePart& part) {
  ROAM_ASSIGN_OR_RETURN(const NpzReader archive, NpzReader::Open(bytes));
  ROAM_ASSIGN_OR_RETURN(const auto names, ChooseArrays(archive.Names(), part.array));
  Table table;
  for (const std::string& name : names) {
    ROAM_ASSIGN_OR_RETURN(NpyArray array, archive.Read(name));
    const absl::StatusOr<Table> rows = ToTable(std::move(array), part.columns);
    ROAM_RETURN_IF_ERROR(
        InContext("array " + Quoted(name), rows.ok() ? Append(*rows, table) : rows.status()));
  }
  return table;
}

absl::StatusOr<Table> ReadDatasetTable(const fs::path& folder, const TablePart& part) {
  const fs::path description = folder / kDatasetDescription;
  Json json;
  ROAM_ASSIGN_OR_RETURN(const DatasetFiles files, DatasetFiles::Find(folder, json));
  absl::StatusOr<Dataset> dataset = ParseDescription(json);
  ROAM_RETURN_IF_ERROR(InContext(description.string(), dataset.status()));
  TablePart chosen = part;
  if (chosen.array.empty()) chosen.array = kFeatures;
  if (chosen.array != kFeatures) {
    dataset->features.clear();
  } else if (chosen.columns.empty()) {
    chosen.columns = dataset->measured;
  }
  Table table;
  for (int64_t index = 0; index < files.count; ++index) {
    const fs::path file = files[index];
    ROAM_ASSIGN_OR_RETURN(const std::string bytes, ReadDataFile(file));
    ROAM_RETURN_IF_ERROR(
        InContext(file.string(), AppendEpisode(bytes, chosen, dataset->features, table)));
  }
  if (table.rows == 0) return BadInput(description.string(), ": it has no episode");
  return table;
}

}  // namespace roam
