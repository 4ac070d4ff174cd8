#include "envserver/finite/finite_domain.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>
#include <vector>

#include "core/base/mdp/mdp_files.h"
#include "core/base/rollout/plan.h"
#include "core/base/status.h"
#include "envserver/domain/cmp_class.h"
#include "envserver/finite/mdp_settings.h"

namespace roam {
namespace {

constexpr int kUsualHorizon = 100;
constexpr int kUsualEpisodes = 1000;
constexpr int kLongestRow = 32;

using Mdps = std::vector<std::shared_ptr<const DescribedMdp>>;  // By CMP.

// States without a map stand in one row if they are few, and otherwise fill a square.
std::vector<StateCell> CellsOf(const DescribedMdp& described) {
  if (!described.cells.empty()) return described.cells;
  const int states = described.mdp.states();
  const int width = std::max(kLongestRow, static_cast<int>(std::ceil(std::sqrt(states))));
  std::vector<StateCell> cells(states);
  for (int state = 0; state < states; ++state) cells[state] = {state / width, state % width};
  return cells;
}

Interval Span(int first, int last) { return {.low = first - 0.5, .high = last + 0.5}; }

// Sets the heatmap, and walls in the cells that hold no state.
void LayOut(const std::vector<StateCell>& cells, EnvSpec& spec) {
  const int rows = std::ranges::max(cells, {}, &StateCell::row).row + 1;
  const int columns = std::ranges::max(cells, {}, &StateCell::column).column + 1;
  spec.heatmap = {.horizontal = {.feature = 1, .range = Span(0, columns - 1), .bins = columns},
                  .vertical = {.feature = 2, .range = Span(0, rows - 1), .bins = rows},
                  .vertical_points_down = true};
  std::vector<bool> used(int64_t{rows} * columns);
  for (const auto& [row, column] : cells) used[row * columns + column] = true;
  for (int cell = 0; cell < rows * columns; ++cell) {
    if (used[cell]) continue;
    const int row = cell / columns;
    const int column = cell % columns;
    spec.cmps[0].walls.push_back({Span(column, column), Span(row, row)});
  }
  for (CmpSpec& cmp : std::span(spec.cmps).subspan(1)) cmp.walls_of = 0;
}

class FiniteSimulation final : public Simulation {
 public:
  FiniteSimulation(const Mdps& mdps, const std::vector<StateCell>& cells)
      : mdps_(mdps), cells_(cells) {}

  void Reset(const CmpDraw& draw, Rng& rng) override {
    mdp_ = &mdps_[draw.cmp]->mdp;
    state_ = mdp_->DrawStart(rng);
  }

  StepOutcome Step(std::span<const float> action, Rng& rng) override {
    state_ = mdp_->DrawNext(state_, static_cast<int>(action[0]), rng);
    return {};
  }

  void Observe(std::span<float> observation, std::span<float> features) const override {
    observation[0] = features[0] = static_cast<float>(state_);
    features[1] = static_cast<float>(cells_[state_].column);
    features[2] = static_cast<float>(cells_[state_].row);
  }

 private:
  const Mdps& mdps_;
  const std::vector<StateCell>& cells_;
  const FiniteMdp* mdp_ = nullptr;
  int state_ = 0;
};

class FiniteDomain final : public Domain {
 public:
  FiniteDomain(Mdps mdps, std::vector<CmpSpec> cmps, EvaluationSpec evaluation)
      : mdps_(std::move(mdps)), cells_(CellsOf(*mdps_[0])) {
    spec_.observation = Space::Discrete(mdps_[0]->mdp.states());
    spec_.action = Space::Discrete(mdps_[0]->mdp.actions());
    spec_.features = {"state", "column", "row"};
    spec_.cmps = std::move(cmps);
    spec_.evaluation = std::move(evaluation);
    LayOut(cells_, spec_);
    std::set<const DescribedMdp*> hashed;
    for (const auto& described : mdps_) {
      if (hashed.insert(described.get()).second) spec_.model_hash += MdpHash(described->mdp);
    }
  }

  EnvSpec Describe() const override { return spec_; }

  std::unique_ptr<Simulation> NewSimulation(const std::string& /*task*/) const override {
    return std::make_unique<FiniteSimulation>(mdps_, cells_);
  }

 private:
  Mdps mdps_;
  std::vector<StateCell> cells_;
  EnvSpec spec_;
};

// Null, with the problem recorded, if `section` names no good MDP.
std::shared_ptr<const DescribedMdp> Load(Settings section,
                                         const std::optional<ModelFolder>& models) {
  absl::StatusOr<DescribedMdp> read = ReadMdpSetting(section, models);
  if (!read.ok()) {
    section.Abandon("mdp", read.status().message());
    return nullptr;
  }
  if (section.Has("start")) {
    const int start = section.Integer("start", kRequired, Between(0, read->mdp.states() - 1));
    read->mdp.SetStart(start).IgnoreError();
  }
  return std::make_shared<const DescribedMdp>(*std::move(read));
}

EvaluationSpec ReadEvaluation(Settings settings, const TrialTask& trial) {
  const int horizon = trial.length > 1 ? trial.length - 1 : kUsualHorizon;
  return {.episodes = settings.Integer("episodes", kUsualEpisodes, Between(1, kMaxTrajectories)),
          .group_size = settings.Integer("group_size", 1, Between(1, kMaxTrajectories)),
          .horizon = settings.Integer("horizon", horizon, Between(1, kMaxHorizon)),
          .k = 1,
          .features = {0},
          .estimator = Estimator::kCounts};
}

}  // namespace

std::unique_ptr<Domain> ReadFinite(Settings env, const std::optional<ModelFolder>& models) {
  std::shared_ptr<const DescribedMdp> shared = env.Has("mdp") ? Load(env, models) : nullptr;
  Mdps mdps;
  // Entries have no ranges, so each is one CMP.
  CmpClass read = ReadCmpClass(env, [&](Settings entry, CmpSpec& /*cmp*/) {
    if (!entry.Has("mdp") && !env.Has("mdp")) shared = Load(env, models);
    mdps.push_back(entry.Has("mdp") ? Load(entry, models) : shared);
    if (mdps.back() == nullptr || mdps[0] == nullptr) return;
    const FiniteMdp& first = mdps[0]->mdp;
    const FiniteMdp& own = mdps.back()->mdp;
    if (own.states() == first.states() && own.actions() == first.actions()) return;
    entry.Reject("mdp", absl::StrCat("expected the ", first.states(), " states and ",
                                     first.actions(), " actions of the first CMP, got ",
                                     own.states(), " and ", own.actions()));
  });
  if (std::ranges::count(mdps, nullptr) > 0) return nullptr;
  EvaluationSpec evaluation = ReadEvaluation(env.Section("evaluation"), mdps[0]->trial);
  return std::make_unique<FiniteDomain>(std::move(mdps), std::move(read.cmps),
                                        std::move(evaluation));
}

}  // namespace roam
