#include "study/sweep/sweep.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "core/base/config/key_error.h"
#include "core/base/formats/json_fields.h"
#include "core/base/rollout/plan.h"
#include "core/base/text.h"
#include "study/sweep/misplaced.h"
#include "study/sweep/names.h"
#include "study/sweep/variants.h"

namespace roam {
namespace {

constexpr int kSweepFormat = 1;
constexpr Bounds kCount = Between(1, kMostJobs);

// `given` is the section itself: a bare number is a count, and one in a list is a seed.
std::vector<int64_t> ReadSeeds(Settings section, const Json& given, std::vector<int64_t> fallback) {
  const Json& seeds = Field(given, "seeds");
  std::vector<std::string> words;
  if (seeds.is_object() && seeds.size() == 1) {  // To YAML, {0..9} is a section.
    section.Opaque("seeds");
    words = {seeds.begin().key()};
  } else if (seeds.is_array() || section.HasWord("seeds")) {
    words = section.Texts("seeds", {});
  } else {
    words = {absl::StrCat("0..", section.Integer("seeds", 1, kCount) - 1)};
  }
  if (!section.Has("seeds")) return fallback;
  const absl::StatusOr<std::vector<int64_t>> expanded = ExpandSeeds(words);
  if (!expanded.ok()) section.Abandon("seeds", expanded.status().message());
  return expanded.value_or(fallback);
}

std::vector<std::string> ReadVariantList(Settings section, const char* key, const Sweep& sweep) {
  const std::vector<std::string> known = VariantNames(sweep.variants);
  std::vector<std::string> names = section.Texts(key, {});
  if (names.empty() && section.Has(key)) section.Reject(key, "expected at least one variant");
  for (const std::string& name : names) {
    if (std::ranges::count(known, name) > 0) continue;
    section.Reject(key,
                   absl::StrCat("unknown variant ", Quoted(name), "; ", Suggestion(name, known)));
  }
  return names;
}

EvaluationRequest ReadRequest(const SweepSource& source, Settings section, const std::string& key,
                              const Sweep& sweep) {
  EvaluationRequest request{
      .name = section.Text("name", "default"),
      .origin = source.Origin(key),
      .variants = ReadVariantList(section, "variants", sweep),
      .episodes = section.IntegerOrAuto("episodes", Between(1, kMaxTrajectories)),
      .seed = section.IntegerOrAuto("seed", AtLeast(0)),
      .horizons = section.Integers("horizon", {}, Between(1, kMaxHorizon)),
      .weights = source.Flatten(Json::parse(section.Opaque("weights")), ChildKey(key, "weights"))};
  const std::set<int> horizons(request.horizons.begin(), request.horizons.end());
  request.horizons = {horizons.begin(), horizons.end()};
  double total = 0;
  for (Assignment& weight : request.weights) {
    // As elsewhere, a number may be quoted.
    if (const Json given = Json::parse(weight.value); given.is_string())
      weight.value = TextOf(given);
    double value = 0;
    if (absl::SimpleAtod(weight.value, &value) && std::isfinite(value) && value >= 0) {
      total += value;
      continue;
    }
    section.Abandon(ChildKey("weights", weight.key),
                    absl::StrCat("expected a number of at least 0, got ", Quoted(weight.value)));
  }
  if (!request.weights.empty() && total == 0) section.Reject("weights", "expected one above 0");
  return request;
}

void ReadEvaluations(const SweepSource& source, Settings root, Sweep& sweep) {
  const Json& given = Field(*source.root, "evaluate");
  if (given.is_array()) {
    for (const Settings& section : root.Sections("evaluate")) {
      const std::string key = ChildKey("evaluate", sweep.evaluations.size());
      sweep.evaluations.push_back(ReadRequest(source, section, key, sweep));
    }
  } else if (given.is_object() || given.is_null()) {
    sweep.evaluations = {ReadRequest(source, root.Section("evaluate"), "evaluate", sweep)};
  } else if (root.Flag("evaluate", true)) {
    sweep.evaluations.emplace_back().name = "default";
  }
  std::set<std::string> folders;
  for (const EvaluationRequest& request : sweep.evaluations) {
    if (folders.insert(absl::AsciiStrToLower(FolderName(request.name))).second) continue;
    root.Reject("evaluate", absl::StrCat("expected a name of its own for each, got ",
                                         Quoted(request.name), " again"));
  }
}

// An untrained policy with the common config, or with that of each variant named.
std::vector<Variant> ReadScratch(Settings section, const Json& given, const Sweep& sweep,
                                 const std::string& config) {
  std::vector<Variant> scratch;
  const std::vector<std::string> names = VariantNames(sweep.variants);
  if (given.is_array() || std::ranges::count(names, TextOf(given)) > 0) {
    const std::vector<std::string> chosen = ReadVariantList(section, "scratch", sweep);
    for (const Variant& variant : sweep.variants) {
      if (!variant.AnswersTo(chosen)) continue;
      scratch.push_back(variant);
      scratch.back().name = absl::StrCat(kScratch, " ", variant.name);
    }
  } else if (section.Flag("scratch", true) && !sweep.variants.empty()) {
    Variant& baseline = scratch.emplace_back(sweep.variants[0]);
    if (!config.empty())
      baseline = {.name = "", .entry = "", .origin = baseline.origin, .config = config};
    baseline.name = kScratch;
  }
  for (Variant& variant : scratch) variant.entry = kScratch;
  return scratch;
}

FinetuneRequest ReadFinetuning(const SweepSource& source, Settings root, const Sweep& sweep,
                               const std::string& config) {
  Settings section = root.Section("finetune");
  const Json& given = Field(*source.root, "finetune");
  const absl::StatusOr<std::vector<std::string>> tasks = ExpandBraces(section.Texts("tasks", {}));
  if (!tasks.ok()) section.Abandon("tasks", tasks.status().message());
  FinetuneRequest request{.tasks = tasks.value_or(std::vector<std::string>()),
                          .tasks_origin = source.Origin("finetune.tasks"),
                          .seeds = ReadSeeds(section, given, {}),
                          .from = ReadVariantList(section, "from", sweep),
                          .scratch = ReadScratch(section, Field(given, "scratch"), sweep, config),
                          .set = ReadSet(source, section, "finetune")};
  if (root.Has("finetune") && request.tasks.empty()) {
    section.Reject("tasks", "missing; expected tasks from 'roam list', such as gwn/goal-{0..9}");
  }
  if (std::ranges::count(request.set, "epochs", &Assignment::key) > 0) {
    section.Reject("set.epochs", "has no effect on fine-tuning; use finetune.iterations");
  }
  if (const std::optional<int> iterations = section.IntegerOrAuto("iterations", AtLeast(0))) {
    request.set.push_back({.key = "finetune.iterations",
                           .value = absl::StrCat(*iterations),
                           .origin = source.Origin("finetune.iterations")});
  }
  return request;
}

}  // namespace

absl::Status CheckSettable(const Assignments& assignments) {
  for (const auto& [key, value, origin] : assignments) {
    if (key == "seed") return BadInput(origin, ": a sweep sets the seed; use 'seeds' or --seeds");
    if (key == "finetune") {
      return BadInput(origin, ": replacing all of 'finetune' would drop the sweep's task; ",
                      "expected one of its keys, such as finetune.steps");
    }
    if (key == "finetune.task" || key == "finetune.init") {
      return BadInput(origin, ": a sweep sets ", key, ", from its 'finetune' section");
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Sweep> ReadSweep(const SweepSource& source) {
  SettingsReader reader(*source.root, "");
  Settings root = reader.Root();
  if (const int format = root.Integer("format", kSweepFormat, AtLeast(1)); format > kSweepFormat) {
    root.Reject("format", absl::StrCat("format ", format, " needs a newer roam; this one reads ",
                                       kSweepFormat));
  }
  ROAM_RETURN_IF_ERROR(source.Locate(reader.status()));

  Sweep sweep;
  sweep.name = root.Text("name", source.stem);
  std::string config = root.Text("config", "");
  if (!config.empty()) config = source.FindConfig(config);
  sweep.seeds = ReadSeeds(root, *source.root, {0});
  sweep.common = ReadSet(source, root, "");
  sweep.variants = ReadVariants(source, root, config);
  ReadEvaluations(source, root, sweep);
  sweep.finetune = ReadFinetuning(source, root, sweep, config);
  ROAM_RETURN_IF_ERROR(source.Locate(ExplainMisplaced(reader.Finish())));

  ROAM_RETURN_IF_ERROR(CheckSettable(sweep.common));
  ROAM_RETURN_IF_ERROR(CheckSettable(sweep.finetune.set));
  for (const Variant& variant : sweep.variants) ROAM_RETURN_IF_ERROR(CheckSettable(variant.own));
  return sweep;
}

}  // namespace roam
