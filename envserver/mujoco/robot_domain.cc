#include "envserver/mujoco/robot_domain.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/str_join.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "envserver/domain/cmp_class.h"
#include "envserver/domain/evaluation_settings.h"
#include "envserver/domain/tasks.h"
#include "envserver/mujoco/dynamics.h"
#include "envserver/mujoco/feature_table.h"

namespace roam {
namespace {

struct RobotTasks {
  std::map<std::string, RobotTask> named;
  std::vector<RobotTask> numbered;
  EntryGoals of_entries = {};
  std::vector<int> entry_of_cmp = {};

  std::vector<std::string> Names() const {
    std::vector<std::string> names = of_entries.Names();
    for (const auto& [name, task] : named) names.push_back(name);
    return names;
  }

  // The result refers to this.
  RobotTask Find(const std::string& name) const {
    const std::optional<EntryGoals::Goal> goal = of_entries.Find(name);
    if (!goal) return name.empty() ? RobotTask{} : named.at(name);
    RobotTask task = numbered[goal->number];
    task.is_set_in = [this, entry = goal->entry](int cmp) { return entry_of_cmp[cmp] == entry; };
    return task;
  }
};

class RobotDomain final : public Domain {
 public:
  RobotDomain(EnvSpec spec, std::vector<std::shared_ptr<const Robot>> robots, RobotRules rules,
              RobotTasks tasks)
      : spec_(std::move(spec)),
        robots_(std::move(robots)),
        rules_(rules),
        tasks_(std::move(tasks)) {}

  EnvSpec Describe() const override { return spec_; }
  bool Costly() const override { return true; }

  std::unique_ptr<Simulation> NewSimulation(const std::string& task) const override {
    return MakeRobotSimulation(robots_, rules_, tasks_.Find(task));
  }

 private:
  EnvSpec spec_;
  std::vector<std::shared_ptr<const Robot>> robots_;  // By CMP.
  RobotRules rules_;
  RobotTasks tasks_;
};

RobotRules ReadRules(Settings env, RobotRules rules) {
  rules.frame_skip = env.Integer("frame_skip", rules.frame_skip, Between(1, 10000));
  Settings noise = env.Section("reset_noise");
  ResetNoise& reset = rules.reset_noise;
  reset.position = noise.Number("position", reset.position, Between(0, 100));
  reset.velocity = noise.Number("velocity", reset.velocity, Between(0, 100));
  const char* usual_shape = reset.velocity_shape == NoiseShape::kNormal ? "normal" : "uniform";
  const bool normal =
      noise.Choice("velocity_shape", usual_shape, {"uniform", "normal"}) == "normal";
  reset.velocity_shape = normal ? NoiseShape::kNormal : NoiseShape::kUniform;
  rules.scale_actions = env.Flag("scale_actions", rules.scale_actions);
  rules.max_speed = env.Number("max_speed", rules.max_speed, Positive(mjMAXVAL));
  return rules;
}

class RobotReader {
 public:
  RobotReader(Settings env, const RobotRecipe& recipe)
      : env_(std::move(env)), recipe_(recipe), rules_(ReadRules(env_, recipe.rules)) {}

  std::unique_ptr<Domain> Read() {
    std::vector<std::string> model_of_entry;
    RobotTasks tasks{.named = recipe_.tasks, .numbered = recipe_.goals};
    bool loaded = true;
    const auto read_entry = [&](Settings entry, CmpSpec& cmp) {
      model_of_entry.push_back(recipe_.read_model(entry, cmp));
      if (model_of_entry.back() == recipe_.model_with_goals) {
        tasks.of_entries.Add(static_cast<int>(model_of_entry.size()) - 1, cmp.name,
                             static_cast<int>(recipe_.goals.size()));
      }
      cmp.parameters = ReadDynamicsFactors(entry);
      const absl::Status status = loaded ? AddModel(model_of_entry.back()) : absl::OkStatus();
      if (!status.ok()) (entry.Has("model") ? entry : env_).Abandon("model", status.message());
      loaded = loaded && status.ok();
    };
    CmpClass read = ReadCmpClass(env_, read_entry, recipe_.cmps);
    if (!loaded) return nullptr;

    spec_.cmps = std::move(read.cmps);
    ReadEntropyFeatures();
    ReadHeatmap();
    spec_.features = tables_[0].Names();
    spec_.observation = Space::Cube(tables_[0].observation_width(), INFINITY);
    spec_.action = ActionSpace(*tables_[0].robot()->model, rules_);
    spec_.model_hash = absl::StrJoin(hashes_, "");
    spec_.can_render = true;
    spec_.tasks = tasks.Names();
    tasks.entry_of_cmp = read.entries;

    std::vector<std::shared_ptr<const Robot>> robots;
    robots.reserve(read.entries.size());
    for (const int entry : read.entries)
      robots.push_back(tables_[table_of_model_[model_of_entry[entry]]].robot());
    return std::make_unique<RobotDomain>(std::move(spec_), std::move(robots), rules_,
                                         std::move(tasks));
  }

 private:
  absl::Status AddModel(const std::string& name) {
    if (!table_of_model_.emplace(name, tables_.size()).second) return absl::OkStatus();
    ROAM_ASSIGN_OR_RETURN(const LoadedModel loaded, recipe_.load(name));
    if (loaded.model->nu == 0 || loaded.model->nq == 0) {
      return BadInput(Quoted(name), " has no ", loaded.model->nq == 0 ? "joints" : "actuators",
                      ", so a policy could do nothing");
    }
    ROAM_ASSIGN_OR_RETURN(FeatureTable table,
                          FeatureTable::Make(loaded.model, recipe_.also_observed, rules_.clock));
    tables_.push_back(std::move(table));
    hashes_.push_back(loaded.hash);
    return CheckSameSpaces(name);
  }

  absl::Status CheckSameSpaces(const std::string& name) const {
    const auto actions = [&](const FeatureTable& table) {
      return ActionSpace(*table.robot()->model, rules_);
    };
    const FeatureTable& first = tables_.front();
    const FeatureTable& last = tables_.back();
    if (first.observation_width() == last.observation_width() && actions(first) == actions(last))
      return absl::OkStatus();
    return BadInput(
        "all CMPs must have the same spaces, but ", Quoted(name), " has ", last.observation_width(),
        " observations and ", actions(last).width(), " actions, and the first model ",
        first.observation_width(), " and ", actions(first).width(),
        actions(first).width() == actions(last).width() && actions(first) != actions(last)
            ? ", in other ranges"
            : "");
  }

  // The features that a name or an index stands for, which must be the same in every model.
  absl::StatusOr<std::vector<int>> Pick(const std::string& name) {
    ROAM_ASSIGN_OR_RETURN(std::vector<int> picked, tables_[0].Pick(name));
    for (const auto& [model, table] : table_of_model_) {
      const absl::StatusOr<std::vector<int>> other = tables_[table].Pick(name);
      ROAM_RETURN_IF_ERROR(InContext(Quoted(model), other.status()));
      if (*other != picked)
        return BadInput(Quoted(name), " has another place in ", Quoted(model),
                        " than in the first model");
    }
    return picked;
  }

  void ReadEntropyFeatures() {
    const std::vector<std::string> names = env_.Texts("features", recipe_.features);
    const std::vector<double> scales = env_.Numbers("feature_scales", {}, Positive());
    EvaluationSpec& evaluation = spec_.evaluation = ReadEvaluationSizes(env_, recipe_.evaluation);
    std::vector<size_t> name_of_feature;
    for (size_t i = 0; i < names.size(); ++i) {
      const absl::StatusOr<std::vector<int>> picked = Pick(names[i]);
      if (!picked.ok()) env_.Reject("features", picked.status().message());
      for (const int feature : picked.value_or(std::vector<int>())) {
        if (std::ranges::count(evaluation.features, feature) > 0) {
          env_.Reject("features", absl::StrCat("expected each feature once, got ",
                                               Quoted(tables_[0].Names()[feature]), " again"));
        }
        evaluation.features.push_back(feature);
        name_of_feature.push_back(i);
      }
    }
    if (evaluation.features.empty()) {
      for (int i = 0; i < tables_[0].robot()->model->nq; ++i) evaluation.features.push_back(i);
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
    // Beside a single feature goes the first other entry of the observation.
    shown.push_back(shown[0] == 0 ? 1 : 0);
    Settings heatmap = env_.Section("heatmap");
    spec_.heatmap = {
        .horizontal = ReadAxis(heatmap.Section("horizontal"), shown[0], recipe_.horizontal_bins),
        .vertical = ReadAxis(heatmap.Section("vertical"), shown[1], recipe_.vertical_bins)};
  }

  HeatmapAxis ReadAxis(Settings settings, int usual_feature, int usual_bins) {
    HeatmapAxis axis{.feature = usual_feature, .range = {}};
    const std::string name = settings.Text("feature", tables_[0].Names()[usual_feature]);
    const absl::StatusOr<std::vector<int>> picked = Pick(name);
    if (picked.ok() && picked->size() == 1) {
      axis.feature = picked->front();
    } else {
      settings.Reject("feature", picked.ok()
                                     ? absl::StrCat("expected one number, such as ",
                                                    Quoted(tables_[0].Names()[picked->front()]))
                                     : picked.status().message());
    }
    const auto known = recipe_.ranges.find(tables_[0].Names()[axis.feature]);
    axis.range = settings.Range("range", known != recipe_.ranges.end()
                                             ? known->second
                                             : tables_[0].UsualRange(axis.feature));
    if (axis.range.length() == 0) settings.Reject("range", "expected [low, high]");
    axis.bins = settings.Integer("bins", usual_bins, Between(1, kMaxBins));
    return axis;
  }

  Settings env_;
  const RobotRecipe& recipe_;
  RobotRules rules_;
  std::vector<FeatureTable> tables_;
  std::map<std::string, size_t> table_of_model_;
  std::vector<std::string> hashes_;
  EnvSpec spec_;
};

}  // namespace

std::unique_ptr<Domain> ReadRobotDomain(Settings env, const RobotRecipe& recipe) {
  return RobotReader(std::move(env), recipe).Read();
}

}  // namespace roam
