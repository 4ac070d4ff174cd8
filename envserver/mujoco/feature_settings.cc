#include "envserver/mujoco/feature_settings.h"

#include <algorithm>
#include <utility>

#include "core/base/status.h"
#include "core/base/text.h"
#include "envserver/domain/evaluation_settings.h"

namespace roam {
namespace {

class FeatureReader {
 public:
  FeatureReader(Settings env, const RobotRecipe& recipe, const RobotFit& fit,
                std::vector<NamedTable>& tables, EnvSpec& spec)
      : env_(std::move(env)),
        recipe_(recipe),
        fit_(fit),
        tables_(tables),
        first_(tables[0].table),
        spec_(spec) {}

  // The extra ones come last, so that they change no other's index.
  void Read() {
    ReadEntropyFeatures();
    ReadHeatmap();
    for (const auto& [name, allowed] : fit_.limits) {
      for (const int feature : PickFor("cmps", name))
        spec_.limits.push_back({.feature = feature, .allowed = allowed});
    }
    if (env_.Has("extra_features")) {
      for (const std::string& name : env_.Texts("extra_features", {}))
        PickFor("extra_features", name);
    }
    spec_.features = first_.Names();
  }

 private:
  // The features that a name or an index stands for, which must be the same in every model.
  absl::StatusOr<std::vector<int>> Pick(const std::string& name) {
    ROAM_ASSIGN_OR_RETURN(std::vector<int> picked, first_.Pick(name));
    for (auto& [model, table] : tables_) {
      const absl::StatusOr<std::vector<int>> other = table.Pick(name);
      ROAM_RETURN_IF_ERROR(InContext(Quoted(model), other.status()));
      if (*other != picked)
        return BadInput(Quoted(name), " has another place in ", Quoted(model),
                        " than in the first model");
    }
    return picked;
  }

  // None after an error, which is blamed on `key`.
  std::vector<int> PickFor(const char* key, const std::string& name) {
    const absl::StatusOr<std::vector<int>> picked = Pick(name);
    if (!picked.ok()) env_.Reject(key, picked.status().message());
    return picked.value_or(std::vector<int>());
  }

  void ReadEntropyFeatures() {
    const std::vector<std::string> names = env_.Texts("features", fit_.features);
    const std::vector<double> scales = env_.Numbers("feature_scales", {}, Positive());
    EvaluationSpec& evaluation = spec_.evaluation = ReadEvaluationSizes(env_, recipe_.evaluation);
    std::vector<size_t> name_of_feature;
    for (size_t i = 0; i < names.size(); ++i) {
      for (const int feature : PickFor("features", names[i])) {
        if (std::ranges::count(evaluation.features, feature) > 0) {
          env_.Reject("features", absl::StrCat("expected each feature once, got ",
                                               Quoted(first_.Names()[feature]), " again"));
        }
        evaluation.features.push_back(feature);
        name_of_feature.push_back(i);
      }
    }
    if (evaluation.features.empty()) {
      for (int i = 0; i < first_.robot()->model->nq; ++i) evaluation.features.push_back(i);
    }

    if (scales.empty() || scales.size() == evaluation.features.size()) {
      evaluation.feature_scales = scales;
    } else if (scales.size() == names.size()) {
      for (const size_t name : name_of_feature) evaluation.feature_scales.push_back(scales[name]);
    } else {
      env_.Reject("feature_scales",
                  absl::StrCat("expected a scale for each of the ", evaluation.features.size(),
                               " numbers of env.features, or for each of its entries, got ",
                               scales.size()));
    }
  }

  void ReadHeatmap() {
    if (env_.HasWord("heatmap")) {
      env_.Choice("heatmap", kRequired, {"none"});
      return;
    }
    std::vector<int> shown = spec_.evaluation.features;
    // Beside a single feature goes the first other entry of the state.
    shown.push_back(shown[0] == 0 ? 1 : 0);
    Settings heatmap = env_.Section("heatmap");
    spec_.heatmap = {
        .horizontal = ReadAxis(heatmap.Section("horizontal"), shown[0], recipe_.horizontal_bins),
        .vertical = ReadAxis(heatmap.Section("vertical"), shown[1], recipe_.vertical_bins)};
  }

  HeatmapAxis ReadAxis(Settings settings, int usual_feature, int usual_bins) {
    HeatmapAxis axis{.feature = usual_feature, .range = {}};
    const std::string name = settings.Text("feature", first_.Names()[usual_feature]);
    const absl::StatusOr<std::vector<int>> picked = Pick(name);
    if (picked.ok() && picked->size() == 1) {
      axis.feature = picked->front();
    } else {
      settings.Reject("feature", picked.ok() ? absl::StrCat("expected one number, such as ",
                                                            Quoted(first_.Names()[picked->front()]))
                                             : picked.status().message());
    }
    const Quantity& shown = first_[axis.feature];
    if (settings.HasWord("range") || (recipe_.adapts && !shown.limited && !settings.Has("range"))) {
      settings.Choice("range", "auto", {"auto"});
    } else {
      const auto known = recipe_.ranges.find(shown.name);
      axis.range = settings.Range(
          "range", known != recipe_.ranges.end() ? known->second : shown.usual_range);
      if (axis.range.length() == 0) settings.Reject("range", "expected [low, high]");
    }
    axis.bins = settings.Integer("bins", usual_bins, Between(1, kMaxBins));
    return axis;
  }

  Settings env_;
  const RobotRecipe& recipe_;
  const RobotFit& fit_;
  std::vector<NamedTable>& tables_;
  FeatureTable& first_;
  EnvSpec& spec_;
};

}  // namespace

void ReadFeatureSettings(Settings env, const RobotRecipe& recipe, const RobotFit& fit,
                         std::vector<NamedTable>& tables, EnvSpec& spec) {
  FeatureReader(std::move(env), recipe, fit, tables, spec).Read();
}

}  // namespace roam
