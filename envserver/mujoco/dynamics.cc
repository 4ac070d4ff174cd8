#include "envserver/mujoco/dynamics.h"

namespace roam {
namespace {

constexpr double kLargestFactor = 1000;

enum Factor : uint8_t { kMass, kFriction, kDamping, kGear, kGravity };

void Scale(mjtNum* values, mjtSize count, double factor) {
  for (mjtNum& value : std::span(values, count)) value *= factor;
}

}  // namespace

std::vector<CmpParameter> ReadDynamicsFactors(Settings entry) {
  const auto factor = [&](const char* name, Bounds bounds = Between(0, kLargestFactor)) {
    return CmpParameter{.name = name, .range = entry.Range(name, {.low = 1, .high = 1}, bounds)};
  };
  return {factor("mass", Positive(kLargestFactor)), factor("friction"), factor("damping"),
          factor("gear"), factor("gravity")};
}

ModelPtr ScaleDynamics(const mjModel& model, std::span<const double> factors, mjData& scratch) {
  ModelPtr copy(mj_copyModel(nullptr, &model));
  Scale(copy->body_mass, model.nbody, factors[kMass]);
  Scale(copy->body_inertia, 3 * model.nbody, factors[kMass]);
  Scale(copy->geom_friction, 3 * model.ngeom, factors[kFriction]);
  Scale(copy->pair_friction, 5 * model.npair, factors[kFriction]);
  Scale(copy->dof_damping, model.nv, factors[kDamping]);
  Scale(copy->tendon_damping, model.ntendon, factors[kDamping]);
  Scale(copy->actuator_gear, 6 * model.nout, factors[kGear]);
  Scale(copy->opt.gravity, 3, factors[kGravity]);
  mj_setConst(copy.get(), &scratch);
  return copy;
}

}  // namespace roam
