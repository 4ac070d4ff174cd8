#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/base/system/files.h"
#include "study/report/sections.h"

namespace roam {
namespace {

constexpr size_t kMostImagesOfVariant = 10;
constexpr int64_t kMostImageBytes = 5'000'000;
constexpr std::string_view kPngSignature = "\x89PNG\r\n\x1a\n";

void AddGallery(const Series& series, const std::string& name, Section& section) {
  Gallery gallery{.name = name, .images = {}};
  for (const RunRecord& run : series.runs) {
    if (gallery.images.size() == kMostImagesOfVariant) break;
    const std::filesystem::path file = run.folder / "heatmap.png";
    if (std::error_code ignored; !exists(file, ignored)) continue;
    std::string png = ReadFile(file, kMostImageBytes).value_or("");
    if (!png.starts_with(kPngSignature)) {
      absl::StrAppend(&section.about, " ", file.string(), " cannot be read.");
      png.clear();
    }
    const std::string& task = run.config.task;
    gallery.images.push_back(
        {.caption = absl::StrCat(task, task.empty() ? "" : ", ", "seed ", run.config.seed),
         .png = std::move(png)});
  }
  if (!gallery.images.empty()) section.galleries.push_back(std::move(gallery));
}

// `all` is Series or CurvesRecord. The keys of `shared` are left out.
template <typename Named>
void AddDifferences(const std::vector<Named>& all, const FlatSettings& shared,
                    const std::string& title, Section& section) {
  std::vector<const FlatSettings*> settings;
  TextTable table{.title = title, .rows = {{"setting"}}};
  for (const Named& one : all) {
    settings.push_back(&one.settings);
    table.rows[0].push_back(one.name);
  }
  for (const std::string& key : DifferingKeys(settings)) {
    if (shared.contains(key)) continue;
    TextRow& row = table.rows.emplace_back(TextRow{key});
    for (const FlatSettings* own : settings) row.push_back(own->contains(key) ? own->at(key) : "-");
  }
  if (table.rows.size() > 1) section.tables.push_back(std::move(table));
}

void AddFolded(const FlatSettings& settings, const std::string& title, Section& section) {
  TextTable table{.title = title, .rows = {{"setting", "value"}}, .folded = true};
  for (const auto& [key, value] : settings) table.rows.push_back({key, value});
  if (!settings.empty()) section.tables.push_back(std::move(table));
}

// A run from scratch has no pre-training to differ in.
FlatSettings SharedSettings(const std::vector<Series>& all) {
  FlatSettings shared;
  for (const Series& series : all) shared.insert(series.settings.begin(), series.settings.end());
  for (const Series& series : all) {
    for (const std::string& key : DifferingKeys({&shared, &series.settings})) {
      if (series.settings.contains("init") || !key.starts_with("init.")) shared.erase(key);
    }
  }
  return shared;
}

void AddSettings(const std::vector<Series>& all, const std::string& phase, Section& section) {
  if (all.empty()) return;
  const FlatSettings shared = SharedSettings(all);
  AddDifferences(all, shared, phase + ": settings that differ", section);
  AddFolded(shared, phase + ": settings in common", section);
}

TextRow Describe(const Series& series, const RunRecord& run) {
  const auto last = [&](const char* key) { return run.At(key, run.epochs_done()); };
  const double steps = last("env_steps");
  const double seconds = last("elapsed");
  const double result = last(run.config.task.empty() ? "entropy_mean" : "average_return");
  return {run.folder,
          series.name,
          run.config.task.empty() ? "-" : run.config.task,
          absl::StrCat(run.config.seed),
          absl::StrCat(run.epochs_done(), " of ", run.config.planned_epochs),
          std::isfinite(steps) ? absl::StrFormat("%.0f", steps) : "-",
          std::isfinite(seconds) ? FormatDuration(seconds) : "-",
          std::isfinite(result) ? absl::StrFormat("%.3f", result) : "-"};
}

}  // namespace

Section HeatmapSection(const DomainRuns& domain) {
  Section section{.title = "Heatmaps",
                  .about = "Where fresh episodes go, for up to ten runs of each variant."};
  for (const Series& series : domain.pretraining) AddGallery(series, series.name, section);
  for (const Series& series : domain.finetuning) {
    AddGallery(series, series.name + ", fine-tuned", section);
  }
  return section;
}

Section SettingsSection(const DomainRuns& domain) {
  Section section{.title = "Settings",
                  .about = "Those that decide what is learnt. Seeds and lengths are under Runs."};
  AddSettings(domain.pretraining, "Pre-training", section);
  AddSettings(domain.finetuning, "Fine-tuning", section);
  return section;
}

Section RunsSection(const DomainRuns& domain) {
  TextTable table{.title = "Every run",
                  .rows = {{"folder", "variant", "task", "seed", "epochs", "steps", "time",
                            "last entropy or return"}},
                  .folded = true};
  for (const std::vector<Series>* all : {&domain.pretraining, &domain.finetuning}) {
    for (const Series& series : *all) {
      for (const RunRecord& run : series.runs) table.rows.push_back(Describe(series, run));
    }
  }
  return {.title = "Runs", .about = "", .tables = {std::move(table)}};
}

Section CurvesSection(const CurvesRecord& curves, const std::vector<CurvesRecord>& all) {
  Section section{.title = "Curves",
                  .about = "Bands are 95% Student t intervals over seeds.",
                  .charts = curves.charts};
  AddFolded(curves.settings, "Settings", section);
  if (&curves == &all.back()) AddDifferences(all, {}, "Settings that differ", section);
  return section;
}

}  // namespace roam
