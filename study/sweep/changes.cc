#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "core/base/status.h"
#include "core/base/system/log.h"
#include "core/base/text.h"
#include "study/sweep/names.h"
#include "study/sweep/sweep.h"

namespace roam {
namespace {

absl::Status ChangeSeeds(const std::string& text, Sweep& sweep) {
  std::vector<std::string> words = {text};
  if (!text.starts_with('{'))
    words = absl::StrSplit(text, absl::ByAnyChar("[, ]"), absl::SkipEmpty());
  if (int count = 0; absl::SimpleAtoi(text, &count)) {
    if (count < 1) return BadInput("expected a count of at least 1; seed 0 alone is --seeds 1");
    words = {absl::StrCat("0..", count - 1)};
  }
  ROAM_ASSIGN_OR_RETURN(sweep.seeds, ExpandSeeds(words));
  // Fine-tuning is the larger part, and must not grow by this flag.
  std::vector<int64_t>& own = sweep.finetune.seeds;
  own.assign(sweep.seeds.begin(),
             sweep.seeds.begin() + std::min(std::ssize(own), std::ssize(sweep.seeds)));
  return absl::OkStatus();
}

absl::Status KeepVariants(const std::vector<std::string>& names, Sweep& sweep) {
  std::vector<std::string> known = VariantNames(sweep.variants);
  for (std::string& name : VariantNames(sweep.finetune.scratch)) known.push_back(std::move(name));
  for (const std::string& name : names) {
    if (std::ranges::count(known, name) > 0) continue;
    return BadInput("unknown variant ", Quoted(name), "; ", Suggestion(name, known));
  }
  const auto unwanted = [&](const Variant& variant) { return !variant.AnswersTo(names); };
  std::erase_if(sweep.variants, unwanted);
  std::erase_if(sweep.finetune.scratch, unwanted);
  return absl::OkStatus();
}

absl::Status AddSet(const std::string& text, Sweep& sweep) {
  const size_t equals = text.find('=');
  if (equals == text.npos) return BadInput("--set: expected KEY=VALUE, got ", Quoted(text));
  const std::string key = text.substr(0, equals);
  sweep.command_line.push_back(
      {.key = key, .value = text.substr(equals + 1), .origin = "--set " + key});
  const auto own = std::ranges::find_if(sweep.variants, [&](const Variant& variant) {
    return std::ranges::count(variant.own, key, &Assignment::key) > 0;
  });
  if (own != sweep.variants.end()) {
    Warn("--set ", key, " leaves alone the variants that set it themselves, such as ",
         Quoted(own->name));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ApplyChanges(const SweepOptions& options, Sweep& sweep) {
  if (!options.seeds.empty())
    ROAM_RETURN_IF_ERROR(InContext("--seeds", ChangeSeeds(options.seeds, sweep)));
  if (!options.variants.empty()) {
    ROAM_RETURN_IF_ERROR(InContext("--variant", KeepVariants(options.variants, sweep)));
  }
  if (!options.tasks.empty()) {
    const absl::StatusOr<std::vector<std::string>> tasks = ExpandBraces(options.tasks);
    ROAM_RETURN_IF_ERROR(InContext("--task", tasks.status()));
    sweep.finetune.tasks = *tasks;
    sweep.finetune.tasks_origin = "--task";
  }
  for (const std::string& text : options.sets) ROAM_RETURN_IF_ERROR(AddSet(text, sweep));
  if (options.iterations) {
    sweep.command_line.push_back({.key = "finetune.iterations",
                                  .value = absl::StrCat(*options.iterations),
                                  .origin = "--iterations"});
  }
  for (EvaluationRequest& request : sweep.evaluations) {
    if (options.episodes) request.episodes = options.episodes;
  }
  return CheckSettable(sweep.command_line);
}

}  // namespace roam
