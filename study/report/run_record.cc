#include "study/report/run_record.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "core/base/config/document.h"
#include "core/base/env/spec.h"
#include "core/base/formats/json_fields.h"
#include "core/base/run/run_files.h"
#include "learner/agents/registry.h"
#include "study/report/measures.h"
#include "study/report/metrics_file.h"
#include "study/report/sweep_records.h"

namespace roam {
namespace {

namespace fs = std::filesystem;

constexpr int kMostCmps = 50;

int CountOf(const Json& json) {
  const double number = NumberOf(json);
  return number >= 0 && number <= std::numeric_limits<int>::max() ? static_cast<int>(number) : 0;
}

// With today's defaults filled in, a run of an earlier release matches its siblings. One with keys
// that this release does not know can still be shown.
Json Completed(const Document& document) {
  const absl::StatusOr<RunConfig> config = ReadRunConfig(document);
  return config.ok() ? ParseJson(config->resolved).value_or(nullptr) : document.root();
}

std::string EnvName(const Json& env) {
  if (Field(env, "id").is_string()) return TextOf(Field(env, "id"));
  return TextOf(Field(env, Field(env, "model").is_string() ? "model" : "type"));
}

void AddOwnGoal(const Json& tasks, ConfigRecord& config) {
  for (const Json& task : tasks) {
    if (Field(task, "name") != config.task || Field(task, "features").empty()) continue;
    for (const char* key : {"features", "centre", "radius", "above", "below"}) {
      config.settings[absl::StrCat("finetune.goal.", key)] = Dump(Field(task, key));
    }
  }
}

Json Picked(const Json& json, std::initializer_list<const char*> keys) {
  Json picked = Json::object();
  for (const char* key : keys) picked[key] = Field(json, key);
  return picked;
}

// Few keys are read, so that the rest of the spec may be of any release.
absl::Status ReadSpec(const Json& config, RunRecord& run) {
  ROAM_ASSIGN_OR_RETURN(const Json json, ReadJsonFile(run.folder / "spec.json"));
  EnvSpec spec;
  for (const Json& cmp : Field(json, "cmps")) spec.cmps.push_back({TextOf(Field(cmp, "name"))});
  if (spec.cmps.empty()) return BadInput("spec.json: it names no CMP");
  run.all_cmps = static_cast<int>(spec.cmps.size());
  for (const int cmp : SpreadOfCmps(spec, kMostCmps)) run.cmps.push_back(spec.cmps[cmp].name);
  run.spec = Dump(Picked(json, {"features", "evaluation", "heatmap"}));
  run.measure = TrainingMeasure(config, json);
  return absl::OkStatus();
}

// eval-h100.json and eval-h200.json are one evaluation at two horizons.
std::string EvaluationName(const fs::path& file) {
  const std::string stem = file.stem();
  const size_t cut = stem.rfind("-h");
  int horizon = 0;
  const bool names_horizon = cut != stem.npos && absl::SimpleAtoi(stem.substr(cut + 2), &horizon);
  return names_horizon ? stem.substr(0, cut) : stem;
}

// An evaluation that does not name its policy is judged by its age. A copy of the folder without
// its policy can still be reported.
bool IsCurrent(const fs::path& file, const Json& result, const fs::path& run) {
  const std::string checksum = PolicyChecksum(run);
  if (checksum.empty()) return true;
  if (result.contains("policy")) return Field(result, "policy") == checksum;
  std::error_code ignored;
  return last_write_time(file, ignored) >= last_write_time(run / "policy.safetensors", ignored);
}

absl::Status AddEvaluation(const fs::path& file, RunRecord& run) {
  ROAM_ASSIGN_OR_RETURN(const Json json, ReadJsonFile(file));
  absl::StatusOr<EvaluationRecord> evaluation = ToEvaluationRecord(EvaluationName(file), json);
  ROAM_RETURN_IF_ERROR(InContext(file.filename().string(), evaluation.status()));
  if (!IsCurrent(file, json, run.folder)) {
    return BadInput("the evaluation ", file.filename().string(),
                    " is out of date: the policy has changed since");
  }
  run.Add(*std::move(evaluation));
  return absl::OkStatus();
}

// One that a run has since trained past is passed over.
absl::Status AddNoise(RunRecord& run) {
  ROAM_ASSIGN_OR_RETURN(const Json json, ReadJsonFile(run.folder / kNoiseFile));
  if (CountOf(Field(json, "epoch")) != run.epochs_done()) return absl::OkStatus();
  run.beats_noise = Field(json, "beats_noise") == true;
  for (const char* actor : {"policy", "uniform", "pink"}) {
    for (const auto& [key, value] : Field(json, actor).items()) {
      if (value.is_number()) run.beside_noise[actor][key] = NumberOf(value);
    }
  }
  return absl::OkStatus();
}

}  // namespace

double EvaluationRecord::Score(const std::string& cmp, const std::string& key) const {
  const auto of_cmp = scores.find(cmp);
  return of_cmp != scores.end() && of_cmp->second.contains(key) ? of_cmp->second.at(key) : kMissing;
}

double RunRecord::At(const std::string& key, int epoch) const {
  const auto column = metrics.find(key);
  const auto row = std::ranges::lower_bound(epochs, epoch);
  if (column == metrics.end() || row == epochs.end() || *row != epoch) return kMissing;
  return column->second[row - epochs.begin()];
}

void RunRecord::Add(EvaluationRecord evaluation) {
  evaluation.measure = EvaluationMeasure(ParseJson(evaluation.stated).value_or(nullptr),
                                         ParseJson(spec).value_or(nullptr), config.seed);
  evaluations.push_back(std::move(evaluation));
}

absl::StatusOr<ConfigRecord> ReadConfigRecord(const fs::path& folder) {
  ROAM_ASSIGN_OR_RETURN(const std::string text, ReadFile(folder / "config.yaml", kMaxConfigBytes));
  ROAM_ASSIGN_OR_RETURN(const Document document, Document::Parse(text, "config.yaml"));
  ROAM_RETURN_IF_ERROR(CheckFormat(document.root(), "config.yaml", kRunFormat));
  if (!Field(document.root(), "seed").is_number_integer() || !document.root().contains("env")) {
    return BadInput("config.yaml: it lacks the seed or the environment");
  }
  const Json json = Completed(document);
  const Json& finetune = Field(json, "finetune");
  ConfigRecord config{.name = TextOf(Field(json, "name")),
                      .seed = Field(json, "seed").get<int64_t>(),
                      .alpha = NumberOf(Field(Field(json, "algorithm"), "alpha")),
                      .task = TextOf(Field(finetune, "task")),
                      .init = TextOf(Field(finetune, "init")),
                      .env = EnvName(Field(json, "env")),
                      .settings = Flatten(json),
                      .training = Dump(Picked(json, {"seed", "algorithm", "rollout"}))};
  const bool pretrains = config.task.empty();
  config.planned_epochs =
      CountOf(pretrains ? Field(json, "epochs") : Field(finetune, "iterations"));
  std::vector<std::string> ignored = {"format", "name", "seed", "epochs", "tasks"};
  if (pretrains) {
    ignored.emplace_back("finetune");
  } else {
    ignored.insert(ignored.end(), {"finetune.task", "finetune.init", "finetune.iterations",
                                   "algorithm", "rollout"});
    if (!config.init.empty()) ignored.emplace_back("policy");
    AddOwnGoal(Field(json, "tasks"), config);
  }
  std::erase_if(config.settings, [&](const auto& entry) {
    return IsUnder(entry.first, ignored) || IsUnder(entry.first, MachineKeys());
  });
  // An untrained baseline is not a short run of the same series.
  if (pretrains && config.planned_epochs == 0) config.settings["untrained"] = "true";
  return config;
}

absl::StatusOr<RunRecord> ReadRunRecord(const fs::path& folder) {
  RunRecord run;
  run.folder = folder;
  ROAM_ASSIGN_OR_RETURN(run.config, ReadConfigRecord(folder));
  ROAM_RETURN_IF_ERROR(ReadSpec(ParseJson(run.config.training).value_or(nullptr), run));
  ROAM_RETURN_IF_ERROR(ReadMetrics(run));
  for (const fs::path& file : SortedEntries(folder)) {
    const bool is_noise = file.filename() == kNoiseFile;
    if (!is_noise && (!file.filename().string().starts_with("eval") || file.extension() != ".json"))
      continue;
    if (const absl::Status status = is_noise ? AddNoise(run) : AddEvaluation(file, run);
        !status.ok()) {
      run.problems.emplace_back(status.message());
    }
  }
  return run;
}

absl::StatusOr<EvaluationRecord> ToEvaluationRecord(std::string name, const Json& result) {
  EvaluationRecord evaluation{.name = std::move(name),
                              .horizon = CountOf(Field(result, "horizon"))};
  if (!Field(result, "envs").is_object() || evaluation.horizon == 0) {
    return BadInput("expected the output of roam eval --json");
  }
  const auto add = [&](const std::string& cmp, const Json& scores) {
    for (const auto& [key, value] : scores.items()) {
      if (value.is_number()) evaluation.scores[cmp][key] = NumberOf(value);
    }
  };
  for (const auto& [cmp, scores] : Field(result, "envs").items()) add(cmp, scores);
  add(kWholeClass, Field(result, "class"));
  evaluation.stated = Dump(Picked(result, {"estimator", "features", "feature_scales", "k",
                                           "group_size", "count_start", "encoder_seed"}));
  std::map<std::string, double> weights;
  for (const auto& [cmp, weight] : Field(Field(result, "class"), "weights").items()) {
    if (NumberOf(weight) > 0) weights[cmp] = NumberOf(weight);
  }
  if (!weights.empty())
    evaluation.weights["weights"] = absl::StrJoin(weights, " ", absl::PairFormatter(":"));
  return evaluation;
}

std::vector<fs::path> SortedEntries(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator next(folder, error); next != fs::directory_iterator();
       next.increment(error)) {
    entries.push_back(next->path());
  }
  std::ranges::sort(entries);
  return entries;
}

}  // namespace roam
