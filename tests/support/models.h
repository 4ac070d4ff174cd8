#pragma once

#include <string>

#include "absl/strings/str_cat.h"

namespace roam {

// A two-link arm in the plane, whose links are 1 long. `head` goes at the top level of the model.
inline std::string ArmModel(
    const std::string& head = "",
    const std::string& elbow_motor = R"(<motor joint="elbow" ctrlrange="2 6"/>)") {
  return absl::StrCat("<mujoco>", head, R"(
  <worldbody>
    <body name="upper">
      <joint name="shoulder" axis="0 0 1" range="-90 90" damping="1"/>
      <geom type="capsule" fromto="0 0 0 1 0 0" size="0.02"/>
      <body name="elbow" pos="1 0 0">
        <joint name="elbow" axis="0 0 1" damping="1"/>
        <geom type="capsule" fromto="0 0 0 1 0 0" size="0.02"/>
        <site name="tip" pos="1 0 0"/>
      </body>
    </body>
  </worldbody>
  <actuator><motor joint="shoulder" ctrlrange="-1 1"/>)",
                      elbow_motor, "</actuator></mujoco>");
}

// A slider on a spring too stiff for its timestep: it blows up in about a dozen steps.
inline constexpr const char* kUnstableModel = R"(<mujoco>
  <option timestep="0.1" gravity="0 0 0"/>
  <worldbody><body>
    <joint name="x" type="slide" axis="1 0 0" stiffness="500"/>
    <geom size="0.1" mass="1"/>
  </body></worldbody>
  <actuator><motor joint="x" ctrlrange="-1 1"/></actuator>
</mujoco>)";

}  // namespace roam
