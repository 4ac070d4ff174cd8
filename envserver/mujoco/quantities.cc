#include "envserver/mujoco/quantities.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

#include "core/base/status.h"
#include "core/base/text.h"

namespace roam {
namespace {

constexpr Interval Around(double centre, double reach) {
  return {.low = centre - reach, .high = centre + reach};
}

constexpr Interval kUnit = Around(0, 1);
constexpr Interval kSpeeds = Around(0, 10);
constexpr Interval kTravel = Around(0, 12);

// Consecutive numbers of one array, named `stem` + each suffix, which take `ranges` in turn.
std::vector<Quantity> Run(mjtNum* mjData::* array, int first, const std::string& stem,
                          std::initializer_list<const char*> suffixes,
                          const std::vector<Interval>& ranges) {
  std::vector<Quantity> run;
  for (const char* suffix : suffixes) {
    run.push_back({.array = array,
                   .index = first++,
                   .name = stem + suffix,
                   .usual_range = ranges[run.size() % ranges.size()]});
  }
  return run;
}

std::vector<Quantity> Quaternion(mjtNum* mjData::* array, int first, const std::string& stem) {
  return Run(array, first, stem, {".qw", ".qx", ".qy", ".qz"}, {kUnit});
}

Quantity Tilt(mjtNum* mjData::* array, int first, const std::string& body) {
  return {.array = array,
          .index = first,
          .name = body + ".tilt",
          .usual_range = {.low = 0, .high = std::numbers::pi},
          .is_tilt = true};
}

void Append(const std::vector<Quantity>& more, std::vector<Quantity>& all) {
  all.insert(all.end(), more.begin(), more.end());
}

bool IsFree(const mjModel& model, int body) {
  return model.body_jntnum[body] == 1 && model.jnt_type[model.body_jntadr[body]] == mjJNT_FREE;
}

Interval RangeOf(const mjModel& model, int joint) {
  if (model.jnt_limited[joint]) return RowAsInterval(model.jnt_range, joint);
  return model.jnt_type[joint] == mjJNT_HINGE ? Around(0, std::numbers::pi) : kTravel;
}

}  // namespace

double TiltOf(const mjtNum* quaternion) {
  return 2 * std::atan2(std::hypot(quaternion[1], quaternion[2]),
                        std::hypot(quaternion[0], quaternion[3]));
}

std::string NameInModel(const mjModel& model, mjtObj type, int id) {
  const char* name = mj_id2name(&model, type, id);
  return name != nullptr && IsUtf8(name) ? name : absl::StrCat(mju_type2Str(type), id);
}

bool LetsTravel(const mjModel& model, int joint) {
  const int type = model.jnt_type[joint];
  return type == mjJNT_FREE || (type == mjJNT_SLIDE && !model.jnt_limited[joint]);
}

bool CanTravel(const mjModel& model) {
  for (int joint = 0; joint < model.njnt; ++joint) {
    if (LetsTravel(model, joint)) return true;
  }
  return false;
}

bool Quantity::NeedsKinematics() const {
  return array == &mjData::xpos || array == &mjData::xipos || array == &mjData::xquat ||
         array == &mjData::site_xpos;
}

QuantityNames::QuantityNames(const mjModel& model) {
  for (const double centre : model.stat.center) space_.push_back(Around(centre, model.stat.extent));
  if (CanTravel(model)) space_[0] = space_[1] = kTravel;

  std::vector<Quantity> velocities;
  for (int joint = 0; joint < model.njnt; ++joint) AddJoint(model, joint, velocities);
  Append(velocities, state_);
  for (int i = 0; i < model.na; ++i) {
    const std::vector<Quantity> activation =
        Run(&mjData::act, i, absl::StrCat("activation", i), {""}, {kUnit});
    Append(activation, state_);
    AddEach("actuator", activation);
  }
  AddPlaces(model);
  QualifySharedNames();
}

// A body and one of its sites or joints often have the same name.
void QuantityNames::QualifySharedNames() {
  std::map<std::string, int> uses;
  for (const Entry& entry : entries_) ++uses[entry.name];
  for (const Entry& entry : entries_) {
    if (entry.quantities.size() > 1 || uses[entry.name] == 1) continue;
    const Quantity shared = entry.quantities[0];
    const auto qualify = [&](std::vector<Quantity>& quantities) {
      for (Quantity& quantity : quantities) {
        if (quantity.SameAs(shared)) quantity.name = absl::StrCat(entry.kind, ":", entry.name);
      }
    };
    qualify(state_);
    for (Entry& other : entries_) qualify(other.quantities);
  }
}

void QuantityNames::AddJoint(const mjModel& model, int joint, std::vector<Quantity>& velocities) {
  const std::string name = NameInModel(model, mjOBJ_JOINT, joint);
  const int at = model.jnt_qposadr[joint];
  const int dof = model.jnt_dofadr[joint];
  const bool free = model.jnt_type[joint] == mjJNT_FREE;
  std::vector<Quantity> position;
  std::vector<Quantity> velocity;
  if (free) {
    // Its coordinates are its body's, and go by that name.
    const std::string body = NameInModel(model, mjOBJ_BODY, model.jnt_bodyid[joint]);
    position = Run(&mjData::qpos, at, body, {".x", ".y", ".z"}, space_);
    entries_.push_back({.kind = "body", .name = body, .quantities = position});
    Append(Quaternion(&mjData::qpos, at + 3, body), position);
    AddEach("body", {Tilt(&mjData::qpos, at + 3, body)});
    velocity = Run(&mjData::qvel, dof, body, {".vx", ".vy", ".vz", ".wx", ".wy", ".wz"}, {kSpeeds});
  } else if (model.jnt_type[joint] == mjJNT_BALL) {
    position = Quaternion(&mjData::qpos, at, name);
    velocity = Run(&mjData::qvel, dof, name, {".wx", ".wy", ".wz"}, {kSpeeds});
  } else {
    position = Run(&mjData::qpos, at, name, {""}, {RangeOf(model, joint)});
    position[0].limited = model.jnt_limited[joint];
    velocity = Run(&mjData::qvel, dof, name, {".velocity"}, {kSpeeds});
  }
  if (position.size() > 1)
    entries_.push_back({.kind = "joint", .name = name, .quantities = position});
  AddEach(free ? "body" : "joint", position);
  AddEach(free ? "body" : "joint", velocity);
  Append(position, state_);
  Append(velocity, velocities);
}

void QuantityNames::AddPlaces(const mjModel& model) {
  const auto add = [&](const char* kind, mjtNum* mjData::* array, int id, const std::string& name) {
    const std::vector<Quantity> place = Run(array, 3 * id, name, {".x", ".y", ".z"}, space_);
    entries_.push_back({.kind = kind, .name = name, .quantities = place});
    AddEach(kind, place);
  };
  for (int body = 1; body < model.nbody; ++body) {
    const std::string name = NameInModel(model, mjOBJ_BODY, body);
    add("body", &mjData::xipos, body, name + ".centre");
    if (IsFree(model, body)) continue;
    add("body", &mjData::xpos, body, name);
    AddEach("body", Quaternion(&mjData::xquat, 4 * body, name));
    AddEach("body", {Tilt(&mjData::xquat, 4 * body, name)});
  }
  for (int site = 0; site < model.nsite; ++site)
    add("site", &mjData::site_xpos, site, NameInModel(model, mjOBJ_SITE, site));
}

void QuantityNames::AddEach(const std::string& kind, const std::vector<Quantity>& quantities) {
  for (const Quantity& quantity : quantities) {
    entries_.push_back({.kind = kind, .name = quantity.name, .quantities = {quantity}});
  }
}

absl::StatusOr<std::vector<Quantity>> QuantityNames::Find(const std::string& name) const {
  std::vector<const Entry*> found;
  std::vector<std::string> known;
  for (const Entry& entry : entries_) {
    if (name == entry.name || name == absl::StrCat(entry.kind, ":", entry.name))
      found.push_back(&entry);
    const bool whole = entry.name.find('.') == std::string::npos;
    if (whole || name.find('.') != std::string::npos) known.push_back(entry.name);
  }
  if (found.empty())
    return BadInput("the model has no joint, body or site ", Quoted(name), "; ",
                    Suggestion(name, known));
  if (found.size() == 1) return found[0]->quantities;
  return BadInput(Quoted(name), " could mean two things; write ",
                  Quoted(absl::StrCat(found[0]->kind, ":", name)), " or ",
                  Quoted(absl::StrCat(found[1]->kind, ":", name)));
}

}  // namespace roam
