#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/env/space.h"
#include "core/base/interval.h"

namespace roam {

// A parameter of a CMP, drawn uniformly from its range for every group.
struct CmpParameter {
  std::string name;
  Interval range;
  bool operator==(const CmpParameter&) const = default;
};

// A rectangle in the two features that the heatmap shows.
struct Wall {
  Interval horizontal;
  Interval vertical;
  bool operator==(const Wall&) const = default;
};

// One CMP of a class, or one bin of a family that is given by parameter ranges.
struct CmpSpec {
  std::string name;
  double weight = 1;  // Relative chance of being drawn. At 0 it is only evaluated.
  std::vector<CmpParameter> parameters = {};
  std::vector<Wall> walls = {};
  // In place of walls of its own: an earlier CMP that has them. Read both through WallsOf().
  std::optional<int> walls_of = {};
  bool operator==(const CmpSpec&) const = default;
};

struct HeatmapAxis {
  int feature = 0;
  Interval range;  // Of length 0 for one that is to be fitted to the visits.
  int bins = 0;
  bool operator==(const HeatmapAxis&) const = default;
};

// The grid behind heatmaps and the discretised entropy.
struct HeatmapSpec {
  HeatmapAxis horizontal;
  HeatmapAxis vertical;
  bool vertical_points_down = false;
  bool operator==(const HeatmapSpec&) const = default;
};

// The grid on which training counts what it has visited.
struct CoverageSpec {
  HeatmapAxis horizontal;
  HeatmapAxis vertical;
  int bins_within = 0;  // That count as the whole area.
  bool operator==(const CoverageSpec&) const = default;
};

// How the entropy of features is measured. The numbers travel on the wire.
enum class Estimator : uint8_t {
  kKnn = 0,
  kCounts = 1,   // For features that take few values.
  kEncoder = 2,  // k-NN among the outputs of a random encoder, for features that form an image.
};

// In the order of Estimator.
const std::vector<std::string>& EstimatorNames();
const std::string& NameOf(Estimator estimator);

// How the domain scores a policy, whatever that was trained with.
struct EvaluationSpec {
  int episodes = 0;  // Per CMP, unless the user says otherwise.
  int group_size = 0;
  int horizon = 0;
  int k = 0;
  // These three are also the defaults for training.
  std::vector<int> features;
  std::vector<double> feature_scales = {};  // Empty for all 1.
  Estimator estimator = Estimator::kKnn;
  bool operator==(const EvaluationSpec&) const = default;
};

// Bounds on one feature, which may be met exactly and may be infinite.
struct Limit {
  int feature = 0;
  Interval allowed;
  bool operator==(const Limit&) const = default;
};

// What a server has only guessed, and a run may settle from a trial.
struct OpenChoices {
  bool features = false;   // Those that the agent cannot move are to be left out.
  bool scales = false;     // The features have no common unit.
  bool estimator = false;  // Features that looked discrete may not be.
  bool horizon = false;    // No time limit is known.
  bool heatmap = false;    // It is to show the first two features that entropy is measured on.
  bool operator==(const OpenChoices&) const = default;
};

// The fixed facts about an environment. Only an env server can work them out.
struct EnvSpec {
  std::string settings;  // The settings that it was made from, as JSON, with defaults filled in.
  Space observation;
  Space action;
  std::vector<std::string> features;
  std::vector<CmpSpec> cmps;
  std::optional<HeatmapSpec> heatmap;
  std::optional<CoverageSpec> coverage;
  EvaluationSpec evaluation;
  std::vector<std::string> tasks;
  std::string model_hash;  // Of any files that the simulation is read from.
  // What has been subtracted from each feature, and from the heatmap's ranges. Empty for nothing.
  std::vector<double> feature_origin;
  std::optional<int> success;  // A feature that is positive where the environment says so.

  // These four advise a new run.
  OpenChoices open;
  std::vector<Limit> limits;         // Its default constraints.
  std::vector<std::string> remarks;  // What the server chose and why, a line each.
  std::vector<int> goal_inputs;      // Of the observation: what tells of a task, not of the state.

  // These two are facts about the server rather than the environment.
  std::string server_build;  // Its BuildAndProcessor(), if it is roam's.
  bool can_render = false;

  int feature_width() const { return static_cast<int>(features.size()); }

  double OriginOf(int feature) const {
    return feature_origin.empty() ? 0 : feature_origin[feature];
  }

  const std::vector<Wall>& WallsOf(int cmp) const {
    return cmps[cmps[cmp].walls_of.value_or(cmp)].walls;
  }
  // Leaves each set of walls with the first CMP that has it, so that specs that mean the same are
  // equal. The spec must be valid.
  void ShareWalls();

  // By index or name. A name may stand for all NAME.*, leave out "obs.", or have * for any text.
  // InvalidArgument on an unknown or repeated one.
  absl::StatusOr<std::vector<int>> FindFeatures(const std::vector<std::string>& names) const;
  // The CMPs of these names, where that of a ranged entry stands for all its bins.
  absl::StatusOr<std::vector<int>> FindCmps(const std::vector<std::string>& names) const;

  // InvalidArgument unless `count` features form an image that Estimator::kEncoder takes.
  absl::Status CheckEncodable(size_t count) const;

  // Checks all that the rest of roam relies on, since a spec may come from anyone's server.
  absl::Status Validate() const;
  bool operator==(const EnvSpec&) const = default;
};

// All the CMPs of a class of up to `most`, and an even spread of a larger one.
std::vector<int> SpreadOfCmps(const EnvSpec& spec, int most);

// Limits on a spec.
inline constexpr int kMaxCmps = 100'000;
inline constexpr int kMaxBins = 1000;
inline constexpr int kMaxWidth = 1 << 20;

}  // namespace roam
