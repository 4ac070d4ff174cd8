#include "learner/defaults/environment_choices.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "core/base/status.h"

namespace roam {
namespace {

// To two digits, which read well in a config.
double Rounded(double value) { return Json::parse(absl::StrFormat("%.1e", value)).get<double>(); }

absl::Status ChooseHorizon(const EnvSpec& spec, Trial* trial, Choices& choices) {
  const std::string key = "rollout.horizon";
  if (!choices.Open(key)) return absl::OkStatus();
  if (!spec.open.horizon) {
    choices.Set(key, spec.evaluation.horizon, "the environment's own");
    return absl::OkStatus();
  }
  if (trial == nullptr || (choices.config().finetuning() && choices.Given("finetune.horizon"))) {
    return absl::OkStatus();
  }
  ROAM_ASSIGN_OR_RETURN(const std::optional<int> limit, trial->TimeLimit());
  choices.Set(key, limit.value_or(spec.evaluation.horizon), "the trial's episodes were cut there");
  if (!limit)
    choices.Note(
        absl::StrCat(key, ": ", spec.evaluation.horizon, " (the trial met no time limit)"));
  return absl::OkStatus();
}

void ChooseConstraints(const EnvSpec& spec, Choices& choices) {
  Json entries = Json::array();
  for (const auto& [feature, allowed] : spec.limits) {
    Json entry = {{"features", Json::array({spec.features[feature]})}};
    if (std::isfinite(allowed.low)) entry["above"] = allowed.low + spec.OriginOf(feature);
    if (std::isfinite(allowed.high)) entry["below"] = allowed.high + spec.OriginOf(feature);
    if (entry.size() > 1) entries.push_back(entry);
  }
  if (!entries.empty()) choices.Choose("constraints", entries, "the environment's own");
}

// Only the ratios matter to neighbours. With a product of 1, entropy stays in the features' own
// units, unless those are so extreme that all particles might coincide.
void ChooseScales(const std::vector<int>& features, const std::vector<Trial::Feature>& found,
                  Choices& choices) {
  double logs = 0;
  int varied = 0;
  for (const int i : features) {
    if (found[i].deviation == 0) continue;
    logs += std::log(found[i].deviation);
    ++varied;
  }
  // A kernel's bandwidth counts in deviations.
  const double unit = choices.config().unread.contains("algorithm.bandwidth")
                          ? std::clamp(std::exp(logs / std::max(varied, 1)), 1e-3, 1e3)
                          : 1;
  Json factors = Json::array();
  for (const int i : features) {
    factors.push_back(found[i].deviation > 0 ? Rounded(unit / found[i].deviation) : 1);
  }
  choices.Set("algorithm.feature_scales", factors, "they even out the deviations under noise");
}

absl::Status ChooseFeatures(const EnvSpec& spec, Trial* trial, Choices& choices) {
  const EvaluationSpec& usual = spec.evaluation;
  if (usual.estimator == Estimator::kEncoder) return absl::OkStatus();
  const bool named = choices.Given("algorithm.features");
  const bool scaled = choices.Given("algorithm.feature_scales");
  // A list of scales or bounds counts on the features as the server gave them.
  const AlgorithmConfig& given = choices.config().algorithm;
  const bool listed = scaled || given.feature_low.size() > 1 || given.feature_high.size() > 1;
  const bool prunes = spec.open.features && !listed && choices.Open("algorithm.features");
  const bool scales = spec.open.scales && !named && choices.Open("algorithm.feature_scales");
  const bool doubts = spec.open.estimator && choices.Open("algorithm.estimator");
  if (trial == nullptr || !(prunes || scales || doubts)) return absl::OkStatus();

  ROAM_ASSIGN_OR_RETURN(const std::vector<Trial::Feature> found, trial->Features());
  std::vector<int> features =
      named ? spec.FindFeatures(given.features).value_or(usual.features) : usual.features;
  if (features.empty()) features = usual.features;
  const auto moved = [&](int feature) { return found[feature].moved; };
  if (prunes) {
    const bool any = std::ranges::any_of(features, moved);
    const size_t dropped = any ? std::erase_if(features, std::not_fn(moved)) : 0;
    Json names = Json::array();
    for (const int feature : features) names.push_back(spec.features[feature]);
    choices.Set("algorithm.features", names,
                any ? (dropped > 0 ? absl::StrCat("without ", dropped, " that actions did not move")
                                   : "actions move them")
                    : "though no action moved them in the trial");
  }
  // A number that has stood at 0 may yet turn out to be a real one.
  const bool counts =
      doubts ? std::ranges::all_of(features,
                                   [&](int i) { return found[i].whole && found[i].deviation > 0; })
             : given.estimator.value_or(usual.estimator) == Estimator::kCounts;
  if (doubts) {
    choices.Set("algorithm.estimator", counts ? "counts" : "knn",
                counts ? "the features are whole numbers" : "the features may be real numbers");
  }
  if (scales && !counts) ChooseScales(features, found, choices);
  return absl::OkStatus();
}

// Entropy comes more easily from moving the agent than from moving anything else, and an object's
// random start gives it some for nothing.
absl::Status ChooseObjects(const EnvSpec& spec, Trial* trial, Choices& choices) {
  constexpr double kMostlyStill = 0.8;
  ROAM_RETURN_IF_ERROR(choices.Reread());
  const absl::StatusOr<EntropyMeasure> measure = MeasureOf(choices.config(), spec);
  if (!measure.ok() || measure->options().estimator != Estimator::kKnn ||
      !choices.Open("algorithm.objects") || trial == nullptr) {
    return absl::OkStatus();
  }
  ROAM_ASSIGN_OR_RETURN(const std::vector<Trial::Feature> found, trial->Features());
  const ParticleSpace& space = measure->options().features;
  // Standardising has magnified them already, and a user's own scales say what is to count.
  if (!space.scales.empty()) return absl::OkStatus();
  Json names = Json::array();
  for (const int i : space.features) {
    if (found[i].stillness > kMostlyStill && !found[i].whole) names.push_back(spec.features[i]);
  }
  if (std::ssize(names) < space.dim())
    choices.Set("algorithm.objects", names, "noise seldom moves them");
  return absl::OkStatus();
}

// Each stage about halves the image, down to a few positions a side.
void ChooseConvolution(const ImageShape& image, Choices& choices) {
  constexpr int kLargeSide = 48;
  constexpr int kFewPositions = 5;
  Json stages = {
      {"filters", Json::array()}, {"kernels", Json::array()}, {"strides", Json::array()}};
  for (int side = std::min(image.height, image.width); side > kFewPositions;) {
    const int stride = side >= kLargeSide ? 4 : 2;
    const int kernel = side >= kLargeSide ? 4 : 3;
    stages["filters"].push_back(stages["filters"].empty() ? 8 : 16);
    stages["kernels"].push_back(kernel);
    stages["strides"].push_back(stride);
    side = (side - kernel) / stride + 1;
  }
  const auto given = [&](const char* key) {
    return choices.Given(absl::StrCat("policy.convolution.", key));
  };
  if (std::ranges::any_of(std::array{"filters", "kernels", "strides", "pools"}, given)) return;
  for (const auto& [key, values] : stages.items()) {
    choices.Choose("policy.convolution." + key, values, "the observation is an image");
  }
}

absl::Status ChooseForImages(const Space& observation, Trial* trial, Choices& choices) {
  const std::string why = "the observation is an image";
  if (!observation.image()) return absl::OkStatus();
  if (ImageShape::LooksChannelsFirst(observation.shape))
    choices.Choose("policy.convolution.channels", "first", why);
  const ImageShape image = ImageShape::From(observation.shape);
  if (std::min(image.height, image.width) < kSmallestImageSide) return absl::OkStatus();
  ChooseConvolution(image, choices);
  // Pixel by pixel, a rare spot would be magnified, and traces would bypass the convolutions.
  choices.Choose("policy.normalise", false, why);
  choices.Choose("policy.memory", "none", why);
  ROAM_RETURN_IF_ERROR(choices.Reread());
  if (choices.config().policy.normalise || !choices.Open("policy.input_scale") ||
      trial == nullptr) {
    return absl::OkStatus();
  }
  // Its bounds would not do: a grid of tiles may declare 255, and never pass 10.
  ROAM_ASSIGN_OR_RETURN(double largest, trial->LargestObservation());
  if (largest == 0) largest = std::min(std::ranges::max(observation.high), 255.0F);
  if (largest > 1)
    choices.Set("policy.input_scale", Rounded(1 / largest), "one over the brightest pixel");
  return absl::OkStatus();
}

absl::Status ChooseHold(const EnvSpec& spec, Trial* trial, Choices& choices) {
  const RunConfig& config = choices.config();
  // Any data suits a policy that decides on every step.
  if (!choices.Open("policy.hold") || trial == nullptr || config.has_data())
    return absl::OkStatus();
  ROAM_ASSIGN_OR_RETURN(const Constraints constraints, FindConstraints(config.constraints, spec));
  const absl::StatusOr<EntropyMeasure> measure = MeasureOf(config, spec);
  if (!measure.ok()) return absl::OkStatus();
  ROAM_ASSIGN_OR_RETURN(const int hold, trial->BestHold(*measure, constraints));
  choices.Set("policy.hold", hold, "noise that is held for so many steps gets further");
  return absl::OkStatus();
}

}  // namespace

absl::Status ChooseForEnvironment(const EnvSpec& spec, bool adapts, Trial* trial,
                                  Choices& choices) {
  ROAM_RETURN_IF_ERROR(ChooseHorizon(spec, trial, choices));
  ChooseConstraints(spec, choices);
  ROAM_RETURN_IF_ERROR(choices.Reread());
  const RunConfig& config = choices.config();
  if (trial != nullptr && !trial->Fit(config.horizon())) trial = nullptr;
  // A pre-trained policy brings its own way of seeing and acting.
  if (!config.finetune.init.empty()) return absl::OkStatus();

  ROAM_RETURN_IF_ERROR(ChooseFeatures(spec, trial, choices));
  ROAM_RETURN_IF_ERROR(ChooseForImages(spec.observation, trial, choices));
  // A target for the pre-fit is in the actions' own units.
  if (!ActionScaling::For(spec.action).empty() && !choices.Given("policy.prefit.target")) {
    choices.Choose("policy.scale_actions", true, "the actions' bounds are not -1 and 1");
  }
  ROAM_RETURN_IF_ERROR(choices.Reread());
  if (config.policy.normalise) choices.Choose("policy.clip_inputs", true, "");
  if (!adapts) return absl::OkStatus();
  ROAM_RETURN_IF_ERROR(choices.Reread());
  // A policy would use a random goal to pick its route, and fine-tuning cannot undo that.
  if (!spec.goal_inputs.empty() && config.policy.ArchitectureFor(spec).clipped &&
      !config.finetuning()) {
    choices.Choose("algorithm.ignore_inputs", spec.goal_inputs, "they hold a task's goal");
  }
  ROAM_RETURN_IF_ERROR(ChooseHold(spec, trial, choices));
  return ChooseObjects(spec, trial, choices);
}

}  // namespace roam
