#include "core/base/env/spec_json.h"

#include <limits>
#include <utility>

#include <nlohmann/json.hpp>

#include "core/base/config/difference.h"
#include "core/base/config/migration.h"
#include "core/base/json.h"
#include "core/base/status.h"

namespace roam {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Interval, low, high)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CmpParameter, name, range)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Wall, horizontal, vertical)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HeatmapAxis, feature, range, bins)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HeatmapSpec, horizontal, vertical, vertical_points_down)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CoverageSpec, horizontal, vertical, bins_within)
NLOHMANN_JSON_SERIALIZE_ENUM(Estimator, {{Estimator::kKnn, "knn"},
                                         {Estimator::kCounts, "counts"},
                                         {Estimator::kEncoder, "encoder"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(EvaluationSpec, episodes, group_size, horizon, k,
                                                features, feature_scales, estimator)

namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

// JSON has no infinity: an open bound is written as null.
Json SpaceToJson(const Space& space) {
  if (space.discrete()) return {{"choices", space.choices}};
  Json json = {{"shape", space.shape}, {"low", space.low}, {"high", space.high}};
  if (space.indices) json["indices"] = true;
  if (!space.origin.empty()) json["origin"] = space.origin;
  return json;
}

Space SpaceFromJson(const Json& json) {
  if (json.contains("choices")) return Space::Discrete(json.at("choices"));
  const auto bounds = [&](const char* key, float open) {
    std::vector<float> values;
    for (const Json& bound : json.at(key)) {
      values.push_back(bound.is_null() ? open : bound.get<float>());
    }
    return values;
  };
  return {.shape = json.at("shape"),
          .low = bounds("low", -kInfinity),
          .high = bounds("high", kInfinity),
          .indices = json.value("indices", false),
          .origin = json.value("origin", std::vector<double>())};
}

Json CmpToJson(const CmpSpec& cmp) {
  return {
      {"name", cmp.name},
      {"weight", cmp.weight},
      {"parameters", cmp.parameters},
      {cmp.walls_of ? "walls_of" : "walls", cmp.walls_of ? Json(*cmp.walls_of) : Json(cmp.walls)}};
}

CmpSpec CmpFromJson(const Json& json) {
  CmpSpec cmp{.name = json.at("name"), .weight = json.at("weight")};
  json.at("parameters").get_to(cmp.parameters);
  if (json.contains("walls_of")) {
    cmp.walls_of = json.at("walls_of").get<int>();
  } else {
    json.at("walls").get_to(cmp.walls);
  }
  return cmp;
}

Json ToJson(const EnvSpec& spec) {
  Json cmps = Json::array();
  for (const CmpSpec& cmp : spec.cmps) cmps.push_back(CmpToJson(cmp));
  return {{"format", kRunFormat},
          {"settings", ParseJson(spec.settings).value_or(nullptr)},
          {"observation", SpaceToJson(spec.observation)},
          {"action", SpaceToJson(spec.action)},
          {"features", spec.features},
          {"cmps", std::move(cmps)},
          {"heatmap", spec.heatmap ? Json(*spec.heatmap) : Json()},
          {"coverage", spec.coverage ? Json(*spec.coverage) : Json()},
          {"evaluation", spec.evaluation},
          {"tasks", spec.tasks},
          {"model_hash", spec.model_hash},
          {"feature_origin", spec.feature_origin},
          {"success", spec.success ? Json(*spec.success) : Json()},
          {"server_build", spec.server_build},
          {"can_render", spec.can_render}};
}

}  // namespace

std::string SpecToJson(const EnvSpec& spec) { return ToJson(spec).dump(1) + "\n"; }

absl::StatusOr<EnvSpec> SpecFromJson(std::string_view text) {
  ROAM_ASSIGN_OR_RETURN(const Json json, ParseJson(text));
  EnvSpec spec;
  try {
    Json settings = json.at("settings");
    if (json.value("format", 1) == 1) MigrateEnvOfFormat1(settings);
    spec.settings = settings.dump();
    spec.observation = SpaceFromJson(json.at("observation"));
    spec.action = SpaceFromJson(json.at("action"));
    json.at("features").get_to(spec.features);
    for (const Json& cmp : json.at("cmps")) spec.cmps.push_back(CmpFromJson(cmp));
    if (!json.at("heatmap").is_null()) spec.heatmap = json.at("heatmap").get<HeatmapSpec>();
    if (!json.value("coverage", Json()).is_null())
      spec.coverage = json.at("coverage").get<CoverageSpec>();
    json.at("evaluation").get_to(spec.evaluation);
    json.at("tasks").get_to(spec.tasks);
    json.at("model_hash").get_to(spec.model_hash);
    spec.feature_origin = json.value("feature_origin", std::vector<double>());
    if (!json.value("success", Json()).is_null()) spec.success = json.at("success").get<int>();
    json.at("server_build").get_to(spec.server_build);
    spec.can_render = json.value("can_render", false);
  } catch (const Json::exception& error) {
    return BadInput("not an environment spec: ", error.what());
  }
  ROAM_RETURN_IF_ERROR(spec.Validate());
  spec.ShareWalls();
  return spec;
}

std::optional<std::string> SpecDifference(const EnvSpec& of_run, const EnvSpec& of_server) {
  if (of_run == of_server) return std::nullopt;
  const std::optional<Difference> difference = FirstDifference(
      ToJson(of_run), ToJson(of_server),
      {"tasks", "server_build", "can_render", "observation.shape", "settings.extra_features"});
  if (!difference) return std::nullopt;
  return absl::StrCat(difference->key == "model_hash" ? "the model's files differ: " : "",
                      difference->key, " is ", difference->before, " in this run, but ",
                      difference->after, " on the env server");
}

}  // namespace roam
