#include "study/sweep/variants.h"

#include <algorithm>
#include <map>

#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/base/config/key_error.h"
#include "core/base/text.h"
#include "study/sweep/names.h"

namespace roam {
namespace {

// 1 and 1.0 name the same folder.
std::string Label(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  std::string text = value.dump();
  if (text.ends_with(".0")) text.resize(text.size() - 2);
  return text;
}

// Every combination of the grid's values, for each variant that is to be trained.
std::vector<Variant> TimesGrid(std::vector<Variant> variants, const SweepSource& source,
                               Settings section, const std::string& key) {
  for (const Assignment& axis :
       source.Flatten(Json::parse(section.Opaque("grid")), ChildKey(key, "grid"))) {
    const Json values = Json::parse(axis.value);
    if (!values.is_array() || values.empty() || values.size() * variants.size() > kMostJobs) {
      section.Abandon(ChildKey("grid", axis.key),
                      absl::StrCat("expected a list of values, making at most ", kMostJobs,
                                   " variants, got ", Quoted(axis.value)));
      return variants;
    }
    std::vector<Variant> product;
    for (const Variant& variant : variants) {
      for (const Json& value : values) {
        Variant& point = product.emplace_back(variant);
        if (!variant.runs.empty()) break;
        absl::StrAppend(&point.name, point.name.empty() ? "" : " ", axis.key, "=", Label(value));
        point.own.push_back({.key = axis.key, .value = value.dump(), .origin = axis.origin});
      }
    }
    variants = std::move(product);
  }
  return variants;
}

std::vector<Variant> ReadEntry(const SweepSource& source, Settings entry, const std::string& key,
                               const std::string& common_config) {
  Variant variant{.name = "", .entry = "", .origin = source.Origin(key), .config = common_config};
  if (const std::string config = entry.Text("config", ""); !config.empty()) {
    variant.config = source.FindConfig(config);
    variant.name = std::filesystem::path(config).stem();
  }
  variant.name = variant.entry = entry.Text("name", variant.name);
  variant.own = ReadSet(source, entry, key);
  const absl::StatusOr<std::vector<std::string>> runs = ExpandBraces(entry.Texts("run", {}));
  if (!runs.ok()) entry.Abandon("run", runs.status().message());
  for (const std::string& run : runs.value_or(std::vector<std::string>())) {
    variant.runs.emplace_back(AsArgument(source.folder / run));
  }
  for (const char* other : {"config", "set", "grid"}) {
    if (variant.runs.empty() || !entry.Has(other)) continue;
    entry.Reject(other, "cannot go with 'run', which names a run that is already trained");
  }
  if (variant.runs.empty() && variant.config.empty()) {
    entry.Reject("config", "missing; expected a preset or a config file, here or at the top level");
  }
  if (variant.name.empty() && (entry.Has("set") || entry.Has("run")) && !entry.Has("grid")) {
    entry.Reject("name", "missing; expected what to call this variant");
  }
  return TimesGrid({std::move(variant)}, source, entry, key);
}

}  // namespace

bool Variant::AnswersTo(const std::vector<std::string>& names) const {
  return std::ranges::count(names, name) > 0 || std::ranges::count(names, entry) > 0;
}

std::vector<std::string> VariantNames(const std::vector<Variant>& variants) {
  std::vector<std::string> names;
  for (const Variant& variant : variants) {
    const bool is_new = !variant.entry.empty() && std::ranges::count(names, variant.entry) == 0;
    if (is_new && variant.entry != variant.name) names.push_back(variant.entry);
    names.push_back(variant.name);
  }
  return names;
}

Assignments ReadSet(const SweepSource& source, Settings section, const std::string& key) {
  return source.Flatten(Json::parse(section.Opaque("set")), ChildKey(key, "set"));
}

std::vector<Variant> ReadVariants(const SweepSource& source, Settings root,
                                  const std::string& config) {
  std::vector<Variant> variants;
  size_t index = 0;
  for (const Settings& entry : root.Sections("variants")) {
    const std::vector<Variant> more =
        ReadEntry(source, entry, ChildKey("variants", index++), config);
    variants.insert(variants.end(), more.begin(), more.end());
  }
  variants = TimesGrid(std::move(variants), source, root, "");

  // In lower case, since some file systems see no difference.
  std::map<std::string, std::string> by_folder;
  for (Variant& variant : variants) {
    if (variant.name.empty()) variant.name = std::filesystem::path(variant.config).stem();
    const std::string folder = absl::AsciiStrToLower(FolderName(variant.name));
    if (folder == kScratch || folder.starts_with(absl::StrCat(kScratch, "_"))) {
      root.Reject("variants", absl::StrCat("the name ", Quoted(variant.name),
                                           " is kept for fine-tuning without pre-training"));
    } else if (!by_folder.emplace(folder, variant.name).second) {
      root.Reject("variants", absl::StrCat(Quoted(by_folder[folder]), " and ", Quoted(variant.name),
                                           " would share a folder; give one another name"));
    }
  }
  return variants;
}

}  // namespace roam
