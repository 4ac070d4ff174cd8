#include "envserver/mujoco/anatomy.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "core/base/random.h"
#include "envserver/mujoco/quantities.h"

namespace roam {
namespace {

int RootOfJoint(const mjModel& model, int joint) {
  return model.body_rootid[model.jnt_bodyid[joint]];
}

// The world, if it cannot be told.
int RootOfActuator(const mjModel& model, int64_t actuator) {
  const int target = model.actuator_trnid[2 * actuator];
  switch (model.actuator_trntype[actuator]) {
    case mjTRN_JOINT:
    case mjTRN_JOINTINPARENT:
      return RootOfJoint(model, target);
    case mjTRN_SITE:
    case mjTRN_SLIDERCRANK:
      return model.body_rootid[model.site_bodyid[target]];
    case mjTRN_BODY:
      return model.body_rootid[target];
    case mjTRN_TENDON: {
      const int last = model.tendon_adr[target] + model.tendon_num[target] - 1;
      const int object = model.wrap_objid[last];
      if (model.wrap_type[last] == mjWRAP_JOINT) return RootOfJoint(model, object);
      return model.wrap_type[last] == mjWRAP_SITE ? model.body_rootid[model.site_bodyid[object]]
                                                  : 0;
    }
    default:
      return 0;
  }
}

std::vector<int> ActuatorsByRoot(const mjModel& model) {
  std::vector<int> counts(model.nbody);
  for (int i = 0; i < model.nactuator; ++i) ++counts[RootOfActuator(model, i)];
  counts[0] = 0;
  return counts;
}

// In the model's order, which puts a joint before those that it carries.
std::vector<int> DrivenJoints(const mjModel& model, int root) {
  std::vector<int> joints;
  for (int i = 0; i < model.nactuator; ++i) {
    const int joint = JointOfActuator(model, i);
    if (joint >= 0 && RootOfJoint(model, joint) == root) joints.push_back(joint);
  }
  std::ranges::sort(joints);
  joints.erase(std::ranges::unique(joints).begin(), joints.end());
  return joints;
}

bool Carries(const mjModel& model, int joint, int other) {
  int dof = model.dof_parentid[model.jnt_dofadr[other]];
  while (dof > model.jnt_dofadr[joint]) dof = model.dof_parentid[dof];
  return dof == model.jnt_dofadr[joint];
}

bool HasLegs(const mjModel& model, int root, int actuators) {
  std::vector<int> joints = DrivenJoints(model, root);
  std::erase_if(joints, [&](int joint) { return !model.jnt_limited[joint]; });
  const auto ends_a_limb = [&](int joint) {
    if (std::ranges::any_of(joints, [&](int other) { return Carries(model, joint, other); }))
      return false;
    if (std::ranges::any_of(joints, [&](int other) { return Carries(model, other, joint); }))
      return true;
    // A single joint with a wheel on it only steers.
    for (int other = joint + 1; other < model.njnt; ++other) {
      if (!model.jnt_limited[other] && Carries(model, joint, other)) return false;
    }
    return true;
  };
  return std::ranges::count_if(joints, ends_a_limb) >= 2 && 2 * std::ssize(joints) > actuators;
}

// The driven joints up to where the tree forks. Empty unless they are an arm, which a hand's wrist
// is not.
std::vector<int> ArmChain(const mjModel& model, int root) {
  for (int joint = 0; joint < model.njnt; ++joint) {
    if (RootOfJoint(model, joint) == root && LetsTravel(model, joint)) return {};
  }
  const std::vector<int> joints = DrivenJoints(model, root);
  std::vector<int> chain;
  for (const int joint : joints) {
    const auto carried = [&](int other) { return other <= joint || Carries(model, joint, other); };
    if (!std::ranges::all_of(joints, carried)) break;
    chain.push_back(joint);
  }
  const bool is_arm = chain.size() >= 4 || (chain.size() >= 2 && 2 * chain.size() >= joints.size());
  return is_arm ? chain : std::vector<int>();
}

// The farthest site on the last link, or else the farthest body that is welded to it. The link's
// own origin would not do, since its joint does not move that.
std::string EndOfArm(const mjModel& model, const mjData& start, int64_t last_joint) {
  const int link = model.jnt_bodyid[last_joint];
  const auto farthest = [&](int64_t count, const mjtNum* places, auto body_of) {
    int found = -1;
    double most = -1;
    for (int i = 0; i < count; ++i) {
      const double distance = mju_dist3(places + int64_t{3} * i, start.xanchor + 3 * last_joint);
      if (model.body_weldid[body_of(i)] != link || distance < most) continue;
      found = i;
      most = distance;
    }
    return found;
  };
  const int site =
      farthest(model.nsite, start.site_xpos, [&](int i) { return model.site_bodyid[i]; });
  if (site >= 0) return "site:" + NameInModel(model, mjOBJ_SITE, site);
  const int body = farthest(model.nbody, start.xpos, std::identity());
  return absl::StrCat("body:", NameInModel(model, mjOBJ_BODY, body), body == link ? ".centre" : "");
}

// An arm in a plane has a coordinate that would only distort the estimate of entropy.
bool CanChange(const mjModel& model, const mjData& start, const Quantity& quantity,
               mjData& scratch) {
  Rng rng(0);
  for (int i = 0; i < model.nq; ++i) scratch.qpos[i] = start.qpos[i] + rng.Uniform(0.2, 0.6);
  mj_kinematics(&model, &scratch);
  return std::abs(quantity.In(scratch) - quantity.In(start)) > 1e-6 * model.stat.extent;
}

class PlaceFinder {
 public:
  PlaceFinder(const mjModel& model, const mjData& start)
      : model_(model), start_(start), names_(model) {}

  void AddEnd(int last_joint, Anatomy& anatomy) const {
    const DataPtr scratch(mj_makeData(&model_));
    for (const Quantity& axis : Find(EndOfArm(model_, start_, last_joint))) {
      anatomy.ends.push_back(axis.name);
      if (CanChange(model_, start_, axis, *scratch)) anatomy.place.push_back(axis.name);
    }
  }

  void AddBase(Anatomy& anatomy) const {
    std::vector<std::string> wanted;
    if (anatomy.free_joint >= 0) {
      const std::string base = "body:" + NameInModel(model_, mjOBJ_BODY, anatomy.root);
      wanted = {base + ".x", base + ".y"};
    }
    for (int joint = 0; joint < model_.njnt && anatomy.free_joint < 0; ++joint) {
      const bool level = std::abs(start_.xaxis[3 * joint + 2]) < 0.5;
      if (RootOfJoint(model_, joint) == anatomy.root && LetsTravel(model_, joint) && level)
        wanted.push_back("joint:" + NameInModel(model_, mjOBJ_JOINT, joint));
    }
    for (const std::string& name : wanted) {
      for (const Quantity& axis : Find(name)) anatomy.place.push_back(axis.name);
    }
  }

 private:
  std::vector<Quantity> Find(const std::string& name) const {
    return names_.Find(name).value_or(std::vector<Quantity>());
  }

  const mjModel& model_;
  const mjData& start_;
  QuantityNames names_;
};

}  // namespace

int JointOfActuator(const mjModel& model, int actuator) {
  const int type = model.actuator_trntype[actuator];
  if (type != mjTRN_JOINT && type != mjTRN_JOINTINPARENT) return -1;
  const int joint = model.actuator_trnid[int64_t{2} * actuator];
  return model.jnt_type[joint] == mjJNT_HINGE || model.jnt_type[joint] == mjJNT_SLIDE ? joint : -1;
}

Anatomy StudyAnatomy(const mjModel& model, const mjData& start) {
  const std::vector<int> actuators = ActuatorsByRoot(model);
  Anatomy anatomy{.root =
                      static_cast<int>(std::ranges::max_element(actuators) - actuators.begin())};
  if (anatomy.root == 0) anatomy.root = RootOfJoint(model, 0);
  if (const int first = model.body_jntadr[anatomy.root];
      first >= 0 && model.jnt_type[first] == mjJNT_FREE)
    anatomy.free_joint = first;

  const PlaceFinder finder(model, start);
  anatomy.chain = ArmChain(model, anatomy.root);
  if (anatomy.chain.empty()) {
    if (anatomy.free_joint >= 0 && HasGravity(model) &&
        HasLegs(model, anatomy.root, actuators[anatomy.root]))
      anatomy.kind = RobotKind::kLegged;
    finder.AddBase(anatomy);
    return anatomy;
  }
  anatomy.kind = RobotKind::kArm;
  for (int root = 1; root < model.nbody; ++root) {
    if (actuators[root] == 0) continue;
    if (const std::vector<int> chain = ArmChain(model, root); !chain.empty())
      finder.AddEnd(chain.back(), anatomy);
  }
  return anatomy;
}

}  // namespace roam
