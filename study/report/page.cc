#include "study/report/page.h"

#include <array>
#include <cmath>
#include <fstream>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "core/base/formats/json_fields.h"
#include "core/base/system/machine.h"
#include "study/report/assets.h"
#include "study/report/sections.h"

namespace roam {
namespace {

constexpr int kHeadBytes = 1024;

// Seven digits are more than a chart shows, and halve the page. What is missing becomes null.
Json Rounded(double value) {
  if (!std::isfinite(value)) return nullptr;
  if (value == std::round(value) && std::abs(value) < 0x1p53) return static_cast<int64_t>(value);
  double rounded = 0;
  return absl::SimpleAtod(absl::StrFormat("%.7g", value), &rounded) ? rounded : value;
}

template <typename T, typename Convert>
Json List(const std::vector<T>& items, Convert convert) {
  Json list = Json::array();
  for (const T& item : items) list.push_back(convert(item));
  return list;
}

Json TraceJson(const Trace& trace) {
  if (!trace.groups.empty()) {
    return {{"name", trace.name},
            {"values", List(trace.groups, [](const auto& one) { return Rounded(one.entropy); })},
            {"cmps", List(trace.groups, [](const auto& one) { return one.cmp; })},
            {"alpha", trace.alpha},
            {"var", Rounded(trace.var)},
            {"cvar", Rounded(trace.cvar)}};
  }
  Json json = {{"name", trace.name},
               {"x", List(trace.x, Rounded)},
               {"mean", List(trace.y, [](const Estimate& y) { return Rounded(y.mean); })},
               {"margin", List(trace.y, [](const Estimate& y) { return Rounded(y.margin); })},
               {"count", List(trace.y, [](const Estimate& y) { return y.count; })}};
  if (!trace.steps.empty()) {
    json["steps"] = List(trace.steps, Rounded);
    json["seconds"] = List(trace.seconds, Rounded);
  }
  return json;
}

Json ChartJson(const Chart& chart) {
  constexpr std::array kKinds = {"curves", "bars", "distribution"};
  return {{"kind", kKinds[static_cast<size_t>(chart.kind)]},
          {"title", chart.title},
          {"x_label", chart.x_label},
          {"y_label", chart.y_label},
          {"unit", chart.unit},
          {"categories", chart.categories},
          {"traces", List(chart.traces, TraceJson)}};
}

Json GalleryJson(const Gallery& gallery) {
  const auto image = [](const Gallery::Image& one) {
    return Json{{"caption", one.caption}, {"png", absl::Base64Escape(one.png)}};
  };
  return {{"name", gallery.name}, {"images", List(gallery.images, image)}};
}

Json TableJson(const TextTable& table) {
  return {{"title", table.title},
          {"folded", table.folded},
          {"rows", List(table.rows, [](const TextRow& row) { return Json(row); })}};
}

Json SectionJson(const Section& section) {
  return {{"title", section.title},
          {"about", section.about},
          {"charts", List(section.charts, ChartJson)},
          {"more", List(section.more, ChartJson)},
          {"galleries", List(section.galleries, GalleryJson)},
          {"tables", List(section.tables, TableJson)}};
}

Json PartJson(const std::string& name, std::vector<Section> sections) {
  std::erase_if(sections, [](const Section& section) { return section.empty(); });
  return {{"name", name}, {"sections", List(sections, SectionJson)}};
}

Json PageJson(const Study& study) {
  Json parts = Json::array();
  size_t runs = 0;
  for (const DomainRuns& domain : study.domains) {
    parts.push_back(
        PartJson(domain.name,
                 {NoiseSection(domain), PretrainingSection(domain), CmpSection(domain),
                  DistributionSection(domain), EvaluationSection(domain), FinetuningSection(domain),
                  HeatmapSection(domain), SettingsSection(domain), RunsSection(domain)}));
    for (const Series& series : domain.pretraining) runs += series.runs.size();
    for (const Series& series : domain.finetuning) runs += series.runs.size();
  }
  for (const CurvesRecord& curves : study.curves) {
    parts.push_back(PartJson(curves.name, {CurvesSection(curves, study.curves)}));
  }
  const auto note = [](const Note& one) {
    return Json{{"folder", one.folder}, {"text", one.text}};
  };
  return {{"title", study.title},
          {"version", Version()},
          {"runs", runs},
          {"notes", List(study.notes, note)},
          {"parts", std::move(parts)}};
}

std::string RenderPage(const Study& study) {
  // Users' text is only ever within this JSON, where without a '<' it cannot end the element.
  const std::string data = absl::StrReplaceAll(Dump(PageJson(study)), {{"<", "\\u003c"}});
  // In one pass, so what is put in is not searched for further marks.
  return absl::StrReplaceAll(kPageHtml, {{"/*page.css*/", kPageCss},
                                         {"/*plotly.js*/", kPlotlyJs},
                                         {"/*charts.js*/", kChartsJs},
                                         {"/*page.js*/", kPageJs},
                                         {"/*data*/", data}});
}

// Every release's page.html has had these lines near its start.
bool IsReplaceable(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!exists(path, ignored)) return true;
  if (!is_regular_file(path, ignored)) return false;
  if (is_empty(path, ignored)) return true;
  std::string start(kHeadBytes, '\0');
  std::ifstream(path).read(start.data(), kHeadBytes);
  return absl::StrContains(
      start, "<link rel=\"icon\" href=\"data:,\">\n<title>roam report</title>\n<style>");
}

}  // namespace

absl::Status WritePage(const std::filesystem::path& path, const Study& study) {
  if (!IsReplaceable(path)) {
    return BadInput(path.string(), " exists and is not a page that roam wrote; move it, or give ",
                    "roam report another --out");
  }
  return WriteFileAtomically(path, RenderPage(study));
}

}  // namespace roam
