#include "study/report/measures.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "core/base/formats/json_fields.h"

namespace roam {
namespace {

constexpr size_t kLongestValueInMeasure = 40;

Json Either(const Json& preferred, const Json& fallback) {
  return preferred.empty() || preferred == "auto" ? fallback : preferred;
}

// A feature is given by its name or its index.
std::string FeatureName(const Json& feature, const Json& names) {
  const std::string text = feature.is_string() ? TextOf(feature) : Dump(feature);
  size_t index = 0;
  const bool by_index = names.is_array() && absl::SimpleAtoi(text, &index) &&
                        index < names.size() &&
                        std::find(names.begin(), names.end(), text) == names.end();
  return by_index ? TextOf(names[index]) : text;
}

// A single number stands for all features.
double OfFeature(const Json& numbers, size_t i, double usual) {
  if (numbers.is_number()) return NumberOf(numbers);
  return numbers.is_array() && !numbers.empty() ? NumberOf(numbers[i % numbers.size()]) : usual;
}

// Such as "x, y*2, z<=1".
std::string DescribeFeatures(const Json& given, const Json& spec, bool ordered) {
  const Json& usual = Field(spec, "evaluation");
  const Json& features = Field(given, "features");
  const Json& own_scales = Field(given, "feature_scales");
  const Json& scales =
      features.empty() ? Either(own_scales, Field(usual, "feature_scales")) : own_scales;
  std::vector<std::string> terms;
  for (const Json& feature : Either(features, Field(usual, "features"))) {
    const size_t i = terms.size();
    std::string& term = terms.emplace_back(FeatureName(feature, Field(spec, "features")));
    const auto add = [&](const char* sign, const Json& numbers, double plain) {
      const double number = OfFeature(numbers, i, plain);
      if (number != plain) absl::StrAppend(&term, sign, number);
    };
    add(">=", Field(given, "feature_low"), -HUGE_VAL);
    add("<=", Field(given, "feature_high"), HUGE_VAL);
    add("*", scales, 1);
  }
  if (!ordered) std::ranges::sort(terms);
  return absl::StrJoin(terms, " ");
}

// `given` has the keys of a config's algorithm section.
Json MeasureOf(const Json& given, const Json& spec, const Json& encoder_seed) {
  const Json& usual = Field(spec, "evaluation");
  const Json knn = "knn";
  const Json estimator = Either(Field(given, "estimator"), Either(Field(usual, "estimator"), knn));
  Json measure = {{"estimator", estimator},
                  {"features", DescribeFeatures(given, spec, estimator == "encoder")}};
  if (estimator == "counts") {
    measure["count_start"] = Field(given, "count_start") == true;
  } else {
    measure["k"] = Either(Field(given, "k"), Field(usual, "k"));
  }
  if (const Json& objects = Field(given, "objects"); !objects.empty()) {
    measure["objects"] = absl::StrCat(Dump(objects), "*", Dump(Field(given, "object_scale")));
  }
  if (estimator == "encoder") measure["encoder"] = encoder_seed;
  return measure;
}

// A name for each, from the settings that tell them apart. Empty if all are alike.
std::vector<std::string> DistinctNames(const std::vector<const FlatSettings*>& measures) {
  std::vector<std::string> names(measures.size());
  for (const std::string& key : DifferingKeys(measures)) {
    std::vector<std::string> values;
    for (const FlatSettings* measure : measures) {
      if (measure->contains(key) && std::ranges::count(values, measure->at(key)) == 0)
        values.push_back(measure->at(key));
    }
    for (size_t i = 0; i < measures.size(); ++i) {
      if (!measures[i]->contains(key)) continue;
      std::string value = measures[i]->at(key);
      if (value.size() > kLongestValueInMeasure)
        value = absl::StrCat("#", std::ranges::find(values, value) - values.begin() + 1);
      absl::StrAppend(&names[i], names[i].empty() ? "" : ", ", key, "=", value);
    }
  }
  return names;
}

// The names that `settings` gives the evaluations among their namesakes; none for those alone.
std::map<const EvaluationRecord*, std::string> Distinctions(
    const std::vector<RunRecord*>& runs, FlatSettings EvaluationRecord::* settings) {
  std::map<std::string, std::vector<const EvaluationRecord*>> by_name;
  for (const RunRecord* run : runs) {
    for (const EvaluationRecord& one : run->evaluations) by_name[one.name].push_back(&one);
  }
  std::map<const EvaluationRecord*, std::string> distinctions;
  for (const auto& [name, namesakes] : by_name) {
    std::vector<const FlatSettings*> all;
    for (const EvaluationRecord* one : namesakes) all.push_back(&(one->*settings));
    const std::vector<std::string> names = DistinctNames(all);
    for (size_t i = 0; i < names.size(); ++i) distinctions[namesakes[i]] = names[i];
  }
  return distinctions;
}

void NameEvaluations(const std::vector<RunRecord*>& runs) {
  const auto measures = Distinctions(runs, &EvaluationRecord::measure);
  for (RunRecord* run : runs) {
    for (EvaluationRecord& one : run->evaluations)
      one.name = WithMeasure(one.name, measures.at(&one));
  }
  // Other weights make another class, while each CMP's entropy still compares.
  const auto classes = Distinctions(runs, &EvaluationRecord::weights);
  for (RunRecord* run : runs) {
    std::vector<EvaluationRecord> apart;
    for (EvaluationRecord& one : run->evaluations) {
      if (classes.at(&one).empty() || !one.scores.contains(kWholeClass)) continue;
      apart.push_back({.name = WithMeasure(one.name, classes.at(&one)), .horizon = one.horizon});
      apart.back().scores.insert(one.scores.extract(kWholeClass));
    }
    run->evaluations.insert(run->evaluations.end(), apart.begin(), apart.end());
  }
}

}  // namespace

FlatSettings TrainingMeasure(const Json& config, const Json& spec) {
  Json measure = MeasureOf(Field(config, "algorithm"), spec, Field(config, "seed"));
  for (const char* key : {"group_size", "horizon"})
    measure[key] = Field(Field(config, "rollout"), key);
  return Flatten(measure);
}

FlatSettings EvaluationMeasure(const Json& stated, const Json& spec, int64_t run_seed) {
  // An evaluation that names no encoder went through that of its run.
  const Json own_encoder = run_seed;
  Json measure = MeasureOf(stated, spec, Either(Field(stated, "encoder_seed"), own_encoder));
  measure["group_size"] =
      Either(Field(stated, "group_size"), Field(Field(spec, "evaluation"), "group_size"));
  measure["heatmap"] = Dump(Field(spec, "heatmap"));  // The bins of the discretised entropies.
  return Flatten(measure);
}

void NameMeasures(DomainRuns& domain) {
  std::vector<RunRecord*> runs;
  std::vector<const FlatSettings*> measures;
  for (Series& series : domain.pretraining) {
    for (RunRecord& run : series.runs) {
      runs.push_back(&run);
      measures.push_back(&run.measure);
    }
  }
  const std::vector<std::string> names = DistinctNames(measures);
  for (size_t i = 0; i < runs.size(); ++i) {
    runs[i]->measure_name = names[i];
    if (std::ranges::count(domain.measures, names[i]) == 0) domain.measures.push_back(names[i]);
  }
  NameEvaluations(runs);
}

std::string WithMeasure(const std::string& name, const std::string& measure) {
  return measure.empty() ? name : absl::StrCat(name, " (", measure, ")");
}

}  // namespace roam
