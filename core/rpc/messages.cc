#include "core/rpc/messages.h"

#include <nlohmann/json.hpp>

#include "core/base/config/key_error.h"
#include "core/base/formats/bytes.h"
#include "core/base/json.h"
#include "core/base/status.h"
#include "core/base/text.h"

namespace roam {
namespace {

template <typename Repeated>
auto ToVector(const Repeated& field) {
  return std::vector(field.begin(), field.end());
}

template <typename Values, typename Repeated>
void Assign(const Values& values, Repeated* field) {
  field->Assign(values.begin(), values.end());
}

void Write(const Interval& interval, v1::Interval* message) {
  message->set_low(interval.low);
  message->set_high(interval.high);
}

Interval Read(const v1::Interval& message) {
  return {.low = message.low(), .high = message.high()};
}

void Write(const Space& space, v1::Space* message) {
  message->set_choices(space.choices);
  Assign(space.shape, message->mutable_shape());
  Assign(space.low, message->mutable_low());
  Assign(space.high, message->mutable_high());
  message->set_indices(space.indices);
  Assign(space.origin, message->mutable_origin());
}

Space Read(const v1::Space& message) {
  if (message.choices() > 0) return Space::Discrete(message.choices());
  return {.shape = ToVector(message.shape()),
          .low = ToVector(message.low()),
          .high = ToVector(message.high()),
          .indices = message.indices(),
          .origin = ToVector(message.origin())};
}

void Write(const HeatmapAxis& axis, v1::Heatmap::Axis* message) {
  message->set_feature(axis.feature);
  Write(axis.range, message->mutable_range());
  message->set_bins(axis.bins);
}

HeatmapAxis Read(const v1::Heatmap::Axis& message) {
  return {.feature = message.feature(), .range = Read(message.range()), .bins = message.bins()};
}

void Write(const CmpSpec& cmp, v1::Cmp* message) {
  message->set_name(cmp.name);
  message->set_weight(cmp.weight);
  for (const CmpParameter& parameter : cmp.parameters) {
    v1::Cmp::Parameter* added = message->add_parameters();
    added->set_name(parameter.name);
    Write(parameter.range, added->mutable_range());
  }
  for (const Wall& wall : cmp.walls) {
    v1::Cmp::Wall* added = message->add_walls();
    Write(wall.horizontal, added->mutable_horizontal());
    Write(wall.vertical, added->mutable_vertical());
  }
  if (cmp.walls_of) message->set_walls_of(*cmp.walls_of);
}

CmpSpec Read(const v1::Cmp& message) {
  CmpSpec cmp{.name = message.name(), .weight = message.weight()};
  for (const auto& parameter : message.parameters()) {
    cmp.parameters.push_back({.name = parameter.name(), .range = Read(parameter.range())});
  }
  for (const auto& wall : message.walls()) {
    cmp.walls.push_back({.horizontal = Read(wall.horizontal()), .vertical = Read(wall.vertical())});
  }
  if (message.has_walls_of()) cmp.walls_of = message.walls_of();
  return cmp;
}

void Write(const OpenChoices& open, v1::OpenChoices* message) {
  message->set_features(open.features);
  message->set_scales(open.scales);
  message->set_estimator(open.estimator);
  message->set_horizon(open.horizon);
  message->set_heatmap(open.heatmap);
}

OpenChoices Read(const v1::OpenChoices& message) {
  return {.features = message.features(),
          .scales = message.scales(),
          .estimator = message.estimator(),
          .horizon = message.horizon(),
          .heatmap = message.heatmap()};
}

void Write(const Goal& goal, v1::Goal* message) {
  Assign(goal.features, message->mutable_features());
  Assign(goal.centre, message->mutable_centre());
  message->set_radius(goal.radius);
  Assign(goal.above, message->mutable_above());
  Assign(goal.below, message->mutable_below());
}

Goal Read(const v1::Goal& message) {
  return {.features = ToVector(message.features()),
          .centre = ToVector(message.centre()),
          .radius = message.radius(),
          .above = ToVector(message.above()),
          .below = ToVector(message.below())};
}

template <typename Array>
absl::Status ReadArray(std::string_view name, std::string_view bytes, size_t slots, Array& values) {
  if (FromBytes(bytes, values)) return absl::OkStatus();
  return BadInput("expected ", name, " of shape [", slots, ", ", values.size() / slots,
                  "], which is ", AsBytes(values).size(), " bytes, got ", bytes.size());
}

}  // namespace

v1::EnvSpec ToProto(const EnvSpec& spec) {
  v1::EnvSpec message;
  message.set_settings_json(spec.settings);
  Write(spec.observation, message.mutable_observation());
  Write(spec.action, message.mutable_action());
  Assign(spec.features, message.mutable_features());
  for (const CmpSpec& cmp : spec.cmps) Write(cmp, message.add_cmps());
  if (spec.heatmap) {
    v1::Heatmap* heatmap = message.mutable_heatmap();
    Write(spec.heatmap->horizontal, heatmap->mutable_horizontal());
    Write(spec.heatmap->vertical, heatmap->mutable_vertical());
    heatmap->set_vertical_points_down(spec.heatmap->vertical_points_down);
  }
  if (spec.coverage) {
    v1::Coverage* coverage = message.mutable_coverage();
    Write(spec.coverage->horizontal, coverage->mutable_horizontal());
    Write(spec.coverage->vertical, coverage->mutable_vertical());
    coverage->set_bins_within(spec.coverage->bins_within);
  }
  v1::Evaluation* evaluation = message.mutable_evaluation();
  evaluation->set_episodes(spec.evaluation.episodes);
  evaluation->set_group_size(spec.evaluation.group_size);
  evaluation->set_horizon(spec.evaluation.horizon);
  evaluation->set_k(spec.evaluation.k);
  Assign(spec.evaluation.features, evaluation->mutable_features());
  Assign(spec.evaluation.feature_scales, evaluation->mutable_feature_scales());
  evaluation->set_estimator(static_cast<v1::Estimator>(spec.evaluation.estimator));
  Assign(spec.tasks, message.mutable_tasks());
  message.set_can_render(spec.can_render);
  message.set_model_hash(spec.model_hash);
  message.set_server_build(spec.server_build);
  Assign(spec.feature_origin, message.mutable_feature_origin());
  if (spec.success) message.set_success(*spec.success);
  Write(spec.open, message.mutable_open());
  for (const Limit& limit : spec.limits) {
    v1::Limit* added = message.add_limits();
    added->set_feature(limit.feature);
    Write(limit.allowed, added->mutable_allowed());
  }
  Assign(spec.remarks, message.mutable_remarks());
  Assign(spec.goal_inputs, message.mutable_goal_inputs());
  return message;
}

absl::StatusOr<EnvSpec> FromProto(const v1::EnvSpec& message) {
  const absl::StatusOr<Json> settings = ParseJson(message.settings_json());
  if (!settings.ok() || !settings->is_object()) {
    return BadInput("the spec's settings are not a JSON object");
  }
  EnvSpec spec;
  spec.settings = settings->dump();
  spec.observation = Read(message.observation());
  spec.action = Read(message.action());
  spec.features = ToVector(message.features());
  for (const v1::Cmp& cmp : message.cmps()) spec.cmps.push_back(Read(cmp));
  if (message.has_heatmap()) {
    spec.heatmap = {.horizontal = Read(message.heatmap().horizontal()),
                    .vertical = Read(message.heatmap().vertical()),
                    .vertical_points_down = message.heatmap().vertical_points_down()};
  }
  if (message.has_coverage()) {
    spec.coverage = {.horizontal = Read(message.coverage().horizontal()),
                     .vertical = Read(message.coverage().vertical()),
                     .bins_within = message.coverage().bins_within()};
  }
  const v1::Evaluation& evaluation = message.evaluation();
  if (!v1::Estimator_IsValid(evaluation.estimator())) {
    return BadInput("the spec has the unknown estimator ",
                    static_cast<int>(evaluation.estimator()));
  }
  spec.evaluation = {.episodes = evaluation.episodes(),
                     .group_size = evaluation.group_size(),
                     .horizon = evaluation.horizon(),
                     .k = evaluation.k(),
                     .features = ToVector(evaluation.features()),
                     .feature_scales = ToVector(evaluation.feature_scales()),
                     .estimator = static_cast<Estimator>(evaluation.estimator())};
  spec.can_render = message.can_render();
  spec.tasks = ToVector(message.tasks());
  spec.model_hash = message.model_hash();
  spec.server_build = message.server_build();
  spec.feature_origin = ToVector(message.feature_origin());
  if (message.has_success()) spec.success = message.success();
  spec.open = Read(message.open());
  for (const v1::Limit& limit : message.limits()) {
    spec.limits.push_back({.feature = limit.feature(), .allowed = Read(limit.allowed())});
  }
  spec.remarks = ToVector(message.remarks());
  spec.goal_inputs = ToVector(message.goal_inputs());
  ROAM_RETURN_IF_ERROR(InContext("the spec is invalid", spec.Validate()));
  spec.ShareWalls();
  return spec;
}

v1::RolloutPlan ToProto(const RolloutPlan& plan) {
  v1::RolloutPlan message;
  message.set_seed(plan.seed);
  message.set_stage(static_cast<v1::Stage>(plan.stage));
  message.set_epoch(plan.epoch);
  message.set_trajectories(plan.trajectories);
  message.set_horizon(plan.horizon);
  message.set_group_size(plan.group_size);
  message.set_shard_size(plan.shard_size);
  Assign(plan.cmps, message.mutable_cmps());
  message.set_task(plan.task);
  if (plan.goal) Write(*plan.goal, message.mutable_goal());
  message.set_episode_steps(plan.episode_steps);
  message.set_next_observations(plan.next_observations);
  message.set_prior_features(plan.prior_features);
  message.set_noise(static_cast<v1::Noise>(plan.noise));
  message.set_noise_hold(plan.noise_hold);
  return message;
}

absl::StatusOr<RolloutPlan> FromProto(const v1::RolloutPlan& message, const EnvSpec& spec) {
  if (!v1::Stage_IsValid(message.stage()) || message.stage() == v1::STAGE_UNSPECIFIED) {
    return BadInput("a plan has the unknown stage ", static_cast<int>(message.stage()));
  }
  if (!v1::Noise_IsValid(message.noise())) {
    return BadInput("a plan has the unknown noise ", static_cast<int>(message.noise()));
  }
  RolloutPlan plan{.seed = message.seed(),
                   .stage = static_cast<Stage>(message.stage()),
                   .epoch = message.epoch(),
                   .trajectories = message.trajectories(),
                   .horizon = message.horizon(),
                   .group_size = message.group_size(),
                   .shard_size = message.shard_size(),
                   .cmps = ToVector(message.cmps()),
                   .task = message.task(),
                   .episode_steps = message.episode_steps(),
                   .next_observations = message.next_observations(),
                   .prior_features = message.prior_features(),
                   .noise = static_cast<Noise>(message.noise()),
                   .noise_hold = std::max(1, message.noise_hold())};
  if (message.has_goal()) plan.goal = Read(message.goal());
  ROAM_RETURN_IF_ERROR(plan.Validate(spec));
  return plan;
}

v1::SimulateRequest::Reset ToProto(std::span<const SlotReset> resets) {
  v1::SimulateRequest::Reset message;
  for (const SlotReset& reset : resets) {
    v1::SimulateRequest::Reset::Slot* slot = message.add_slots();
    slot->set_slot(reset.slot);
    slot->set_cmp(reset.draw.cmp);
    Assign(reset.draw.parameters, slot->mutable_parameters());
    slot->set_seed(reset.seed);
  }
  return message;
}

std::vector<SlotReset> FromProto(const v1::SimulateRequest::Reset& message) {
  std::vector<SlotReset> resets;
  for (const auto& slot : message.slots()) {
    resets.push_back({.slot = slot.slot(),
                      .draw = {.cmp = slot.cmp(), .parameters = ToVector(slot.parameters())},
                      .seed = slot.seed()});
  }
  return resets;
}

v1::SimulateResponse::States ToProto(const SlotStates& states) {
  v1::SimulateResponse::States message;
  message.set_observations(AsBytes(states.observations));
  message.set_features(AsBytes(states.features));
  message.set_rewards(AsBytes(states.rewards));
  message.set_endings(AsBytes(states.endings));
  return message;
}

absl::Status FromProto(const v1::SimulateResponse::States& message, SlotStates& states) {
  const size_t slots = states.endings.size();
  ROAM_RETURN_IF_ERROR(
      ReadArray("observations", message.observations(), slots, states.observations));
  ROAM_RETURN_IF_ERROR(ReadArray("features", message.features(), slots, states.features));
  ROAM_RETURN_IF_ERROR(ReadArray("rewards", message.rewards(), slots, states.rewards));
  ROAM_RETURN_IF_ERROR(ReadArray("endings", message.endings(), slots, states.endings));
  return CheckEndings(states.endings);
}

v1::SimulateResponse::Picture ToProto(const Picture& picture) {
  v1::SimulateResponse::Picture message;
  message.set_width(picture.width);
  message.set_height(picture.height);
  message.set_pixels(AsBytes(picture.pixels));
  return message;
}

absl::StatusOr<Picture> FromProto(const v1::SimulateResponse::Picture& message) {
  constexpr int kLongestSide = 8192;
  const int width = message.width();
  const int height = message.height();
  const std::string& pixels = message.pixels();
  if (std::min(width, height) < 1 || std::max(width, height) > kLongestSide ||
      std::ssize(pixels) != int64_t{3} * width * height) {
    return BadInput("expected a picture with sides of 1 to ", kLongestSide,
                    " and 3 bytes a pixel, got ", width, " by ", height, " in ", pixels.size(),
                    " bytes");
  }
  return Picture{.width = width, .height = height, .pixels = {pixels.begin(), pixels.end()}};
}

v1::Failure ToProto(const absl::Status& error) {
  v1::Failure message;
  message.set_code(error.raw_code());
  message.set_message(IsUtf8(error.message()) ? error.message() : Quoted(error.message()));
  message.set_key(BlamedKey(error).value_or(""));
  return message;
}

absl::Status FromProto(const v1::Failure& message) {
  const auto code = static_cast<absl::StatusCode>(message.code());
  absl::Status error(code == absl::StatusCode::kOk ? absl::StatusCode::kUnknown : code,
                     message.message());
  return message.key().empty() ? error : Blame(message.key(), error);
}

}  // namespace roam
