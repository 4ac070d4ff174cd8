#include "envserver/mujoco/dynamics.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "envserver/mujoco/model_copy.h"

namespace roam {
namespace {

constexpr double kLargestFactor = 1000;

enum Factor : uint8_t { kMass, kFriction, kDamping, kGear, kGravity };

void Scale(mjtNum* values, mjtSize count, double factor) {
  for (mjtNum& value : std::span(values, count)) value *= factor;
}

bool IsAffineServo(const mjModel& model, int actuator) {
  return model.actuator_gaintype[actuator] == mjGAIN_FIXED &&
         model.actuator_biastype[actuator] == mjBIAS_AFFINE;
}

bool HoldsSpeed(const mjModel& model, int actuator) {
  const auto bias = BiasOf(model, actuator);
  return IsAffineServo(model, actuator) && bias[1] == 0 && bias[2] == -GainOf(model, actuator)[0];
}

// Every number that damps, but for the linear damping of joints and tendons.
std::vector<std::span<mjtNum>> OtherDamping(const mjModel& model) {
  std::vector<std::span<mjtNum>> numbers = {
      std::span(model.dof_dampingpoly, mjNPOLY * model.nv),
      std::span(model.tendon_dampingpoly, mjNPOLY * model.ntendon),
      std::span(model.actuator_damping, model.nactuator),
      std::span(model.actuator_dampingpoly, mjNPOLY * model.nactuator),
      std::span(model.flex_damping, model.nflex),
      std::span(model.flex_edgedamping, model.nflex)};
  for (int i = 0; i < model.nactuator; ++i) {
    if (model.actuator_biastype[i] == mjBIAS_AFFINE) numbers.emplace_back(BiasOf(model, i).last(1));
    if (model.actuator_gaintype[i] == mjGAIN_AFFINE) numbers.emplace_back(GainOf(model, i).last(1));
    // Its kv is its gain too, and its target must stay.
    if (HoldsSpeed(model, i)) numbers.emplace_back(GainOf(model, i).first(1));
  }
  return numbers;
}

// Another gear would move a servo's target, so its forces are scaled instead.
void ScaleStrength(mjModel& model, double factor) {
  Scale(model.jnt_actfrcrange, 2 * model.njnt, factor);
  for (int i = 0; i < model.nactuator; ++i) {
    if (HoldsSpeed(model, i) || (IsAffineServo(model, i) && BiasOf(model, i)[1] < 0)) {
      Scale(GainOf(model, i).data(), 1, factor);
      Scale(BiasOf(model, i).data(), 3, factor);
      Scale(model.actuator_forcerange + int64_t{2} * i, 2, factor);
    } else {
      Scale(model.actuator_gear + int64_t{6} * model.actuator_outadr[i],
            int64_t{6} * model.actuator_outnum[i], factor);
    }
  }
}

bool HasDamping(const mjModel& model) {
  std::vector<std::span<mjtNum>> numbers = OtherDamping(model);
  numbers.emplace_back(model.dof_damping, model.nv);
  numbers.emplace_back(model.tendon_damping, model.ntendon);
  return std::ranges::any_of(numbers, [](std::span<mjtNum> some) {
    return std::ranges::any_of(some, [](double number) { return number != 0; });
  });
}

// By the rules with which MuJoCo filters pairs of geoms, wherever they are.
bool CanRub(const mjModel& model, int a, int b) {
  if ((model.geom_contype[a] & model.geom_conaffinity[b]) == 0 &&
      (model.geom_contype[b] & model.geom_conaffinity[a]) == 0)
    return false;
  const auto [first, second] = std::minmax(model.geom_bodyid[a], model.geom_bodyid[b]);
  const int upper = model.body_weldid[first];
  const int lower = model.body_weldid[second];
  const auto is_parent = [&](int parent, int child) {
    return parent != 0 && model.body_weldid[model.body_parentid[child]] == parent &&
           (model.opt.disableflags & mjDSBL_FILTERPARENT) == 0;
  };
  if (upper == lower || is_parent(upper, lower) || is_parent(lower, upper)) return false;
  if (std::ranges::count(std::span(model.exclude_signature, model.nexclude),
                         (first << 16) + second) > 0)
    return false;
  const auto decides = [&](int geom, int other) {
    return model.geom_priority[geom] >= model.geom_priority[other];
  };
  return (decides(a, b) && model.geom_condim[a] > 1) || (decides(b, a) && model.geom_condim[b] > 1);
}

bool HasFriction(const mjModel& model) {
  if ((model.opt.disableflags & (mjDSBL_CONTACT | mjDSBL_CONSTRAINT)) != 0) return false;
  if (model.nflex > 0 ||
      std::ranges::any_of(std::span(model.pair_dim, model.npair), [](int dim) { return dim > 1; }))
    return true;
  for (int a = 0; a < model.ngeom; ++a) {
    for (int b = 0; b < a; ++b) {
      if (CanRub(model, a, b)) return true;
    }
  }
  return false;
}

}  // namespace

std::vector<CmpParameter> ReadDynamicsFactors(Settings entry) {
  const auto factor = [&](const char* name, Bounds bounds = Between(0, kLargestFactor)) {
    return CmpParameter{.name = name, .range = entry.Range(name, {.low = 1, .high = 1}, bounds)};
  };
  return {factor("mass", Positive(kLargestFactor)), factor("friction"), factor("damping"),
          factor("gear"), factor("gravity")};
}

void RejectIdleFactors(Settings entry, const std::vector<CmpParameter>& factors,
                       const mjModel& model) {
  const auto check = [&](Factor factor, bool (*acts)(const mjModel&), const char* lack) {
    if (factors[factor].range == Interval{.low = 1, .high = 1} || acts(model)) return;
    entry.Reject(factors[factor].name, absl::StrCat("changes nothing, since the model has ", lack));
  };
  check(kFriction, HasFriction, "no geoms that can touch with friction");
  check(kDamping, HasDamping, "no damping in any joint, tendon or actuator");
  check(kGravity, HasGravity, "no gravity");
}

ModelPtr ScaleDynamics(const mjModel& model, std::span<const double> factors, bool knows_servos,
                       mjData& scratch) {
  ModelPtr copy = CopySharingAssets(model);
  Scale(copy->body_mass, model.nbody, factors[kMass]);
  Scale(copy->body_inertia, 3 * model.nbody, factors[kMass]);
  Scale(copy->geom_friction, 3 * model.ngeom, factors[kFriction]);
  Scale(copy->pair_friction, 5 * model.npair, factors[kFriction]);
  Scale(copy->dof_damping, model.nv, factors[kDamping]);
  Scale(copy->tendon_damping, model.ntendon, factors[kDamping]);
  if (knows_servos) {
    ScaleStrength(*copy, factors[kGear]);
    for (const std::span<mjtNum> numbers : OtherDamping(*copy))
      Scale(numbers.data(), std::ssize(numbers), factors[kDamping]);
  } else {
    Scale(copy->actuator_gear, 6 * model.nout, factors[kGear]);
  }
  Scale(copy->opt.gravity, 3, factors[kGravity]);
  mj_setConst(copy.get(), &scratch);
  return copy;
}

}  // namespace roam
