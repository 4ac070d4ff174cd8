#include "study/report/grouping.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "study/report/measures.h"

namespace roam {
namespace {

constexpr size_t kMostKeysInName = 3;
constexpr size_t kLongestValueInName = 24;

// An empty series for the run.
Series SeriesFor(const RunRecord& run, std::map<std::string, absl::StatusOr<ConfigRecord>>& inits) {
  const ConfigRecord& config = run.config;
  Series series{.name = config.name, .settings = config.settings, .runs = {}};
  if (!config.task.empty() && config.init.empty()) series.name = "scratch";
  if (!config.init.empty()) {
    if (!inits.contains(config.init)) inits.emplace(config.init, ReadConfigRecord(config.init));
    const absl::StatusOr<ConfigRecord>& init = inits.at(config.init);
    series.name = init.ok() ? init->name : config.init;
    series.settings["init"] = init.ok() || !run.variant.empty() ? "pre-trained" : config.init;
    for (const auto& [key, value] : init.ok() ? init->settings : FlatSettings()) {
      const auto own = config.settings.find(key);
      if (IsUnder(key, {"policy"})) {
        series.settings[key] = value;  // To stand beside that of a run from scratch.
      } else if (own == config.settings.end() || own->second != value) {
        series.settings["init." + key] = value;
      }
    }
  }
  if (!run.variant.empty()) series.name = run.variant;
  return series;
}

// Tasks bring their own goal, CMPs and batch size, which must not split the series that pools them.
bool SameSeries(const Series& series, const Series& wanted, const RunRecord& run) {
  if (series.runs[0].variant != run.variant) return false;
  const std::vector<std::string> of_task = {"finetune.cmps", "finetune.steps", "finetune.goal"};
  for (const std::string& key : DifferingKeys({&series.settings, &wanted.settings})) {
    if (!IsUnder(key, of_task)) return false;
  }
  const RunList siblings = RunsOf(series, run.config.task);
  return siblings.empty() || siblings[0]->config.settings == run.config.settings;
}

// Counting a copy would narrow the interval for nothing.
void Join(RunRecord run, Series& series, std::vector<Note>& notes) {
  const auto identity = [](const RunRecord& one) {
    return std::tie(one.config.seed, one.config.task, one.config.init);
  };
  const auto twin = std::ranges::find(series.runs, identity(run), identity);
  if (twin == series.runs.end()) return series.runs.push_back(std::move(run));
  if (run.epochs_done() > twin->epochs_done()) std::swap(run, *twin);
  notes.push_back({.folder = run.folder,
                   .text = "left out: it has the settings and seed of " + twin->folder.string()});
}

std::string Brief(const std::string& key, const FlatSettings& settings) {
  if (!settings.contains(key)) return "";
  const std::string& value = settings.at(key);
  if (value.size() > kLongestValueInName) return "";
  std::string name = key.substr(key.rfind('.') + 1);
  if (name == "untrained") return name;
  return name == "name" ? value : absl::StrCat(name, "=", value);
}

// Adds to their common name the fewest settings that tell these series apart.
void TellApart(const std::vector<Series*>& namesakes) {
  std::vector<const FlatSettings*> settings(namesakes.size());
  std::ranges::transform(namesakes, settings.begin(), [](Series* one) { return &one->settings; });
  std::vector<std::vector<std::string>> details(namesakes.size());
  const auto distinct = [](const auto& all) { return std::set(all.begin(), all.end()).size(); };
  size_t keys_used = 0;
  for (const std::string& key : DifferingKeys(settings)) {
    auto longer = details;
    for (size_t i = 0; i < longer.size(); ++i) {
      std::string brief = Brief(key, *settings[i]);
      if (!brief.empty()) longer[i].push_back(std::move(brief));
    }
    if (distinct(longer) <= distinct(details)) continue;
    details = std::move(longer);
    if (++keys_used == kMostKeysInName) break;
  }
  for (size_t i = 0; i < namesakes.size(); ++i) {
    std::vector<std::string> own = details[i];
    if (std::ranges::count(details, own) > 1) own.push_back(absl::StrCat("#", i + 1));
    if (!own.empty()) absl::StrAppend(&namesakes[i]->name, " (", absl::StrJoin(own, ", "), ")");
  }
}

void Name(std::vector<Series>& all) {
  std::map<std::string, std::vector<Series*>> by_name;
  for (Series& series : all) {
    by_name[series.name].push_back(&series);
    std::ranges::stable_sort(series.runs, {}, [](const RunRecord& run) { return run.config.seed; });
  }
  for (const auto& [name, namesakes] : by_name) TellApart(namesakes);
}

// So that goal-2 comes before goal-10.
std::pair<std::string, std::string> NaturalKey(const std::string& task) {
  const size_t digits = task.find_last_not_of("0123456789") + 1;
  return {task.substr(0, digits), absl::StrFormat("%20s", task.substr(digits))};
}

}  // namespace

std::vector<DomainRuns> GroupRuns(std::vector<RunRecord> runs, std::vector<Note>& notes) {
  std::vector<DomainRuns> domains;
  std::map<std::string, absl::StatusOr<ConfigRecord>> inits;
  for (RunRecord& run : runs) {
    auto domain = std::ranges::find_if(domains, [&](const DomainRuns& one) {
      return one.name == run.config.env && one.cmps == run.cmps;
    });
    if (domain == domains.end()) {
      domain = domains.insert(domain, {run.config.env, run.cmps, run.all_cmps, {}, {}});
    }
    std::vector<Series>& all = run.config.task.empty() ? domain->pretraining : domain->finetuning;
    Series wanted = SeriesFor(run, inits);
    auto series =
        std::ranges::find_if(all, [&](const Series& one) { return SameSeries(one, wanted, run); });
    if (series == all.end()) series = all.insert(series, std::move(wanted));
    Join(std::move(run), *series, notes);
  }
  std::map<std::string, int> uses;
  for (const DomainRuns& domain : domains) ++uses[domain.name];
  for (DomainRuns& domain : domains) {
    Name(domain.pretraining);
    Name(domain.finetuning);
    NameMeasures(domain);
    if (uses[domain.name] == 1 || domain.cmps.empty()) continue;
    const std::string ends = absl::StrCat(domain.cmps.front(), " to ", domain.cmps.back());
    absl::StrAppend(&domain.name, " (",
                    domain.cmps.size() > 3 ? ends : absl::StrJoin(domain.cmps, ", "), ")");
  }
  return domains;
}

RunList RunsOf(const Series& series, const std::string& task) {
  RunList runs;
  for (const RunRecord& run : series.runs) {
    if (run.config.task == task) runs.push_back(&run);
  }
  return runs;
}

RunList MeasuredBy(const Series& series, const std::string& measure) {
  RunList runs = RunsOf(series);
  std::erase_if(runs, [&](const RunRecord* run) { return run->measure_name != measure; });
  return runs;
}

std::vector<TaskFamily> TaskFamilies(const DomainRuns& domain) {
  std::map<std::string, std::set<std::string>> by_prefix;
  for (const Series& series : domain.finetuning) {
    for (const RunRecord& run : series.runs) {
      const std::string& task = run.config.task;
      by_prefix[task.substr(0, task.rfind('/') + 1)].insert(task);
    }
  }
  std::vector<TaskFamily> families;
  for (const auto& [prefix, tasks] : by_prefix) {
    families.push_back({.name = tasks.size() == 1 ? *tasks.begin() : prefix + "*",
                        .tasks = {tasks.begin(), tasks.end()}});
    if (families.back().name == "*") families.back().name = "all tasks";
    std::ranges::sort(families.back().tasks, {}, NaturalKey);
  }
  return families;
}

}  // namespace roam
