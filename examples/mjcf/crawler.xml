<!-- A three-legged crawler. -->
<mujoco model="crawler">
  <option timestep="0.01" integrator="implicitfast"/>

  <default>
    <!-- The masks let the robot touch the floor, but never itself. -->
    <geom type="capsule" density="500" contype="1" conaffinity="0"/>
    <!-- Armature keeps the light legs stable at this timestep. -->
    <joint damping="0.3" armature="0.02"/>
    <!-- The gear times the control range is the torque that a servo may use. -->
    <motor gear="4" ctrlrange="-1 1"/>
    <default class="swing">
      <joint axis="0 0 1" range="-50 50"/>
    </default>
    <default class="lift">
      <joint axis="0 1 0" range="-70 70"/>
    </default>
    <default class="thigh">
      <geom fromto="0 0 0 0.12 0 0" size="0.03" rgba="0.5 0.75 0.45 1"/>
    </default>
    <default class="shin">
      <geom fromto="0 0 0 0.2 0 0" size="0.025" rgba="0.95 0.75 0.3 1"/>
    </default>
  </default>

  <worldbody>
    <geom name="floor" type="plane" size="0 0 1" conaffinity="1" rgba="0.8 0.82 0.85 1"/>

    <body name="torso" pos="0 0 0.2">
      <freejoint name="root"/>
      <geom type="sphere" size="0.09" rgba="0.2 0.55 0.42 1"/>

      <body name="front_thigh" pos="0.1 0 0">
        <joint name="front_swing" class="swing"/>
        <geom class="thigh"/>
        <body name="front_shin" pos="0.12 0 0">
          <joint name="front_lift" class="lift"/>
          <geom class="shin"/>
        </body>
      </body>

      <body name="left_thigh" pos="-0.05 0.0866 0" euler="0 0 120">
        <joint name="left_swing" class="swing"/>
        <geom class="thigh"/>
        <body name="left_shin" pos="0.12 0 0">
          <joint name="left_lift" class="lift"/>
          <geom class="shin"/>
        </body>
      </body>

      <body name="right_thigh" pos="-0.05 -0.0866 0" euler="0 0 -120">
        <joint name="right_swing" class="swing"/>
        <geom class="thigh"/>
        <body name="right_shin" pos="0.12 0 0">
          <joint name="right_lift" class="lift"/>
          <geom class="shin"/>
        </body>
      </body>
    </body>
  </worldbody>

  <actuator>
    <motor joint="front_swing"/>
    <motor joint="front_lift"/>
    <motor joint="left_swing"/>
    <motor joint="left_lift"/>
    <motor joint="right_swing"/>
    <motor joint="right_lift"/>
  </actuator>

  <!-- Episodes start here, standing, and the servos work about this pose. -->
  <keyframe>
    <key name="home" qpos="0 0 0.16  1 0 0 0  0 0.7  0 0.7  0 0.7"/>
  </keyframe>
</mujoco>
