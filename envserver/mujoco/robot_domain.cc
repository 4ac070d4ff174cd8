#include "envserver/mujoco/robot_domain.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/base/status.h"
#include "core/base/text.h"
#include "envserver/domain/cmp_class.h"
#include "envserver/domain/tasks.h"
#include "envserver/mujoco/dynamics.h"
#include "envserver/mujoco/feature_settings.h"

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

void ReadResetNoise(Settings env, RobotRules& rules) {
  Settings noise = env.Section("reset_noise");
  ResetNoise& reset = rules.reset_noise;
  reset.position = noise.Number("position", reset.position, Between(0, 100));
  reset.velocity = noise.Number("velocity", reset.velocity, Between(0, 100));
  const char* usual_shape = reset.velocity_shape == NoiseShape::kNormal ? "normal" : "uniform";
  const bool normal =
      noise.Choice("velocity_shape", usual_shape, {"uniform", "normal"}) == "normal";
  reset.velocity_shape = normal ? NoiseShape::kNormal : NoiseShape::kUniform;
}

class RobotReader {
 public:
  RobotReader(Settings env, const RobotRecipe& recipe)
      : env_(std::move(env)), recipe_(recipe), rules_(recipe.rules) {}

  std::unique_ptr<Domain> Read() {
    ReadRules();
    RobotTasks tasks{.named = recipe_.tasks, .numbered = recipe_.goals};
    const auto read_entry = [&](Settings entry, CmpSpec& cmp) {
      const std::string model = recipe_.read_model(entry, cmp);
      if (model == recipe_.model_with_goals) {
        tasks.of_entries.Add(static_cast<int>(entries_.size()), cmp.name,
                             static_cast<int>(recipe_.goals.size()));
      }
      cmp.parameters = ReadDynamicsFactors(entry);
      entries_.push_back(
          {.settings = entry, .factors = cmp.parameters, .model = PlaceOf(model, entry)});
    };
    CmpClass read = ReadCmpClass(env_, read_entry, recipe_.cmps);
    if (!ForEachModel([&](size_t model) { return Load(sources_[model].name); })) return nullptr;
    const RobotFit fit = Fit();
    if (!ForEachModel([&](size_t model) { return AddTable(fit, model); })) return nullptr;
    if (recipe_.adapts) {
      for (const Entry& entry : entries_)
        RejectIdleFactors(entry.settings, entry.factors, *fit.robots[entry.model].model);
    }

    EnvSpec spec;
    spec.cmps = std::move(read.cmps);
    ReadFeatureSettings(env_, recipe_, fit, tables_, spec);
    const Robot& first = *tables_[0].table.robot();
    spec.observation = Space::Cube(first.observation_width(), INFINITY);
    spec.action = first.control.ActionSpace(*first.model);
    spec.model_hash = hash_;
    spec.can_render = true;
    spec.tasks = tasks.Names();
    spec.remarks = fit.remarks;
    tasks.entry_of_cmp = read.entries;

    std::vector<std::shared_ptr<const Robot>> robots;
    robots.reserve(read.entries.size());
    for (const int entry : read.entries)
      robots.push_back(tables_[entries_[entry].model].table.robot());
    return std::make_unique<RobotDomain>(std::move(spec), std::move(robots), rules_,
                                         std::move(tasks));
  }

 private:
  // One of `cmps`.
  struct Entry {
    Settings settings;
    std::vector<CmpParameter> factors;
    size_t model = 0;
  };

  // A model, and the section that first named it.
  struct Source {
    std::string name;
    Settings settings;
  };

  // Where the control follows from the models, its keys have to wait for them.
  void ReadRules() {
    if (!recipe_.adapts)
      rules_.frame_skip = env_.Integer("frame_skip", rules_.frame_skip, Between(1, kMostFrameSkip));
    ReadResetNoise(env_, rules_);
    if (!recipe_.adapts) rules_.scale_actions = env_.Flag("scale_actions", rules_.scale_actions);
    rules_.max_speed = env_.Number("max_speed", rules_.max_speed, Positive(mjMAXVAL));
  }

  size_t PlaceOf(const std::string& model, const Settings& entry) {
    const size_t place = std::ranges::find(sources_, model, &Source::name) - sources_.begin();
    if (place == sources_.size())
      sources_.push_back({.name = model, .settings = entry.Has("model") ? entry : env_});
    return place;
  }

  // False at the first error, which is blamed on that model's key.
  bool ForEachModel(const std::function<absl::Status(size_t)>& step) {
    for (size_t model = 0; model < sources_.size(); ++model) {
      const absl::Status status = step(model);
      if (status.ok()) continue;
      sources_[model].settings.Abandon("model", status.message());
      return false;
    }
    return true;
  }

  absl::Status Load(const std::string& name) {
    ROAM_ASSIGN_OR_RETURN(const LoadedModel loaded, recipe_.load(name));
    if (loaded.model->nu == 0 || loaded.model->nq == 0) {
      return BadInput(Quoted(name), " has no ", loaded.model->nq == 0 ? "joints" : "actuators",
                      ", so a policy could do nothing");
    }
    models_.push_back(loaded.model);
    hash_ += loaded.hash;
    return absl::OkStatus();
  }

  RobotFit Fit() {
    if (recipe_.adapts) {
      absl::StatusOr<RobotFit> fit = Catching(
          "MuJoCo", [&]() -> absl::StatusOr<RobotFit> { return FitRobots(env_, models_, rules_); });
      if (fit.ok()) return *std::move(fit);
      env_.Abandon("model", fit.status().message());
    }
    RobotFit fit{.robots = {},
                 .also_observed = std::vector(models_.size(), recipe_.also_observed),
                 .features = recipe_.features};
    for (const auto& model : models_) fit.robots.push_back(PlainRobot(model, rules_));
    return fit;
  }

  absl::Status AddTable(const RobotFit& fit, size_t model) {
    ROAM_ASSIGN_OR_RETURN(
        FeatureTable table,
        FeatureTable::Make(fit.robots[model], fit.also_observed[model], rules_.clock));
    tables_.push_back({.model = sources_[model].name, .table = std::move(table)});
    return CheckSameSpaces(tables_.front().table, tables_.back());
  }

  static absl::Status CheckSameSpaces(const FeatureTable& first, const NamedTable& other) {
    const auto actions = [](const FeatureTable& table) {
      return table.robot()->control.ActionSpace(*table.robot()->model);
    };
    const auto observations = [](const FeatureTable& table) {
      return table.robot()->observation_width();
    };
    const FeatureTable& last = other.table;
    if (observations(first) == observations(last) && first.state_width() == last.state_width() &&
        actions(first) == actions(last))
      return absl::OkStatus();
    return BadInput(
        "all CMPs must have the same spaces, but ", Quoted(other.model), " has ",
        observations(last), " observations and ", actions(last).width(),
        " actions, and the first model ", observations(first), " and ", actions(first).width(),
        actions(first).width() == actions(last).width() && actions(first) != actions(last)
            ? ", in other ranges"
            : "");
  }

  Settings env_;
  const RobotRecipe& recipe_;
  RobotRules rules_;
  std::vector<Entry> entries_;
  // These three go by model.
  std::vector<Source> sources_;
  std::vector<std::shared_ptr<const mjModel>> models_;
  std::vector<NamedTable> tables_;
  std::string hash_;
};

}  // namespace

std::unique_ptr<Domain> ReadRobotDomain(Settings env, const RobotRecipe& recipe) {
  return RobotReader(std::move(env), recipe).Read();
}

}  // namespace roam
