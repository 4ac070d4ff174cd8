<!-- A hand with the kinematics and servos of the Shadow hand, in primitive shapes: 24 joints and 20
     position actuators, palm up on a fixed forearm. In every body z runs along the hand, x points
     to the side of the thumb, and y out of the back of the hand. -->
<mujoco model="hand">
  <compiler angle="radian"/>
  <option timestep="0.002" integrator="Euler"/>
  <!-- For the camera. MuJoCo's own figure would reach to the origin, far from the hand. -->
  <statistic center="1 0.95 0.14" extent="0.35"/>

  <default>
    <!-- Nothing collides but the pairs listed below, and those without friction. -->
    <geom type="capsule" contype="0" conaffinity="0" rgba="0.88 0.86 0.82 1"/>
    <pair condim="1"/>
    <joint axis="1 0 0" range="0 1.571" damping="0.1" armature="0.001" frictionloss="0.001"/>
    <!-- A servo's target spans the range of its joint. -->
    <position kp="1" inheritrange="1" forcerange="-0.9 0.9"/>
    <tendon range="-0.001 0.001"/>

    <default class="wrist">
      <joint damping="0.5" armature="0.005"/>
      <position kp="5"/>
    </default>
    <default class="palm">
      <geom type="box" rgba="0.3 0.38 0.5 1"/>
    </default>
    <default class="knuckle">
      <geom type="sphere" size="0.0105" mass="0.008" rgba="0.22 0.27 0.35 1"/>
    </default>
    <default class="spread">
      <joint axis="0 1 0" range="-0.349 0.349"/>
    </default>
    <default class="proximal">
      <geom fromto="0 0 0 0 0 0.045" size="0.01" mass="0.014"/>
    </default>
    <default class="middle">
      <geom fromto="0 0 0 0 0 0.025" size="0.00805" mass="0.012"/>
      <position forcerange="-0.7245 0.7245"/>
    </default>
    <default class="distal">
      <geom fromto="0 0 0 0 0 0.026" size="0.00705" mass="0.01" rgba="0.92 0.52 0.25 1"/>
    </default>
  </default>

  <worldbody>
    <geom name="floor" type="plane" size="0 0 1" rgba="0.8 0.82 0.85 1"/>
    <geom name="forearm" fromto="1 1.03 0.14 1 1.12 0.14" size="0.03" rgba="0.3 0.38 0.5 1"/>

    <body name="wrist" pos="1 0.994 0.14" xyaxes="-1 0 0 0 0 -1">
      <joint name="wrist_deviation" class="wrist" axis="0 1 0" range="-0.489 0.14"/>
      <geom fromto="0 0 0 0 0 0.034" size="0.018" mass="0.3" rgba="0.22 0.27 0.35 1"/>

      <body name="palm" pos="0 0 0.034">
        <joint name="wrist_flexion" class="wrist" range="-0.698 0.489"/>
        <geom name="palm" class="palm" pos="0.011 0 0.043" size="0.032 0.011 0.043" mass="0.27"/>
        <geom name="heel" class="palm" pos="-0.032 0 0.02" size="0.011 0.011 0.02" mass="0.03"/>

        <body name="index_link_1" pos="0.033 0 0.095">
          <joint name="index_spread" class="spread"/>
          <joint name="index_proximal" class="proximal"/>
          <geom class="knuckle"/>
          <geom name="index_link_1" class="proximal"/>
          <body name="index_link_2" pos="0 0 0.045">
            <joint name="index_middle" class="middle"/>
            <geom name="index_link_2" class="middle"/>
            <body name="index_link_3" pos="0 0 0.025">
              <joint name="index_distal" class="distal"/>
              <geom name="index_link_3" class="distal"/>
              <site name="index_tip" pos="0 0 0.026"/>
            </body>
          </body>
        </body>

        <body name="middle_link_1" pos="0.011 0 0.099">
          <joint name="middle_spread" class="spread"/>
          <joint name="middle_proximal" class="proximal"/>
          <geom class="knuckle"/>
          <geom name="middle_link_1" class="proximal"/>
          <body name="middle_link_2" pos="0 0 0.045">
            <joint name="middle_middle" class="middle"/>
            <geom name="middle_link_2" class="middle"/>
            <body name="middle_link_3" pos="0 0 0.025">
              <joint name="middle_distal" class="distal"/>
              <geom name="middle_link_3" class="distal"/>
              <site name="middle_tip" pos="0 0 0.026"/>
            </body>
          </body>
        </body>

        <body name="ring_link_1" pos="-0.011 0 0.095">
          <joint name="ring_spread" class="spread"/>
          <joint name="ring_proximal" class="proximal"/>
          <geom class="knuckle"/>
          <geom name="ring_link_1" class="proximal"/>
          <body name="ring_link_2" pos="0 0 0.045">
            <joint name="ring_middle" class="middle"/>
            <geom name="ring_link_2" class="middle"/>
            <body name="ring_link_3" pos="0 0 0.025">
              <joint name="ring_distal" class="distal"/>
              <geom name="ring_link_3" class="distal"/>
              <site name="ring_tip" pos="0 0 0.026"/>
            </body>
          </body>
        </body>

        <body name="little_base" pos="-0.017 0 0.044">
          <joint name="little_metacarpal" axis="0.571 0 0.821" range="0 0.785"/>
          <geom class="palm" pos="-0.016 0 0.017" size="0.011 0.0105 0.019" mass="0.075"/>
          <body name="little_link_1" pos="-0.017 0 0.044">
            <joint name="little_spread" class="spread"/>
            <joint name="little_proximal" class="proximal"/>
            <geom class="knuckle"/>
            <geom name="little_link_1" class="proximal"/>
            <body name="little_link_2" pos="0 0 0.045">
              <joint name="little_middle" class="middle"/>
              <geom name="little_link_2" class="middle"/>
              <body name="little_link_3" pos="0 0 0.025">
                <joint name="little_distal" class="distal"/>
                <geom name="little_link_3" class="distal"/>
                <site name="little_tip" pos="0 0 0.026"/>
              </body>
            </body>
          </body>
        </body>

        <body name="thumb_link_1" pos="0.034 -0.009 0.029" axisangle="0 1 0 0.785">
          <joint name="thumb_rotation" axis="0 0 -1" range="-1.047 1.047"/>
          <joint name="thumb_proximal" range="0 1.222"/>
          <geom class="knuckle" size="0.014" mass="0.01"/>
          <geom fromto="0 0 0 0 0 0.038" size="0.013" mass="0.016"/>
          <body name="thumb_link_2" pos="0 0 0.038">
            <joint name="thumb_spread" range="-0.209 0.209"/>
            <joint name="thumb_middle" axis="0 1 0" range="-0.524 0.524"/>
            <geom fromto="0 0 0 0 0 0.032" size="0.011" mass="0.016"/>
            <body name="thumb_link_3" pos="0 0 0.032">
              <joint name="thumb_distal" axis="0 1 0" range="-1.571 0"/>
              <geom name="thumb_link_3" class="distal" fromto="0 0 0 0 0 0.0275" size="0.00918"
                    mass="0.016"/>
              <site name="thumb_tip" pos="0 0 0.0275"/>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>

  <contact>
    <!-- The end of the thumb with what it can reach. -->
    <pair geom1="thumb_link_3" geom2="palm"/>
    <pair geom1="thumb_link_3" geom2="index_link_1"/>
    <pair geom1="thumb_link_3" geom2="index_link_2"/>
    <pair geom1="thumb_link_3" geom2="index_link_3"/>
    <pair geom1="thumb_link_3" geom2="middle_link_1"/>
    <pair geom1="thumb_link_3" geom2="middle_link_3"/>
    <pair geom1="thumb_link_3" geom2="ring_link_3"/>
    <pair geom1="thumb_link_3" geom2="little_link_3"/>
    <!-- Neighbouring fingers. -->
    <pair geom1="index_link_1" geom2="middle_link_1"/>
    <pair geom1="middle_link_1" geom2="ring_link_1"/>
    <pair geom1="ring_link_1" geom2="little_link_1"/>
    <pair geom1="index_link_3" geom2="middle_link_3"/>
    <pair geom1="middle_link_3" geom2="ring_link_3"/>
    <pair geom1="ring_link_3" geom2="little_link_3"/>
    <!-- The metacarpal folds the little finger across its neighbours. -->
    <pair geom1="little_link_2" geom2="ring_link_2"/>
    <pair geom1="little_link_2" geom2="ring_link_3"/>
    <pair geom1="little_link_3" geom2="ring_link_2"/>
    <pair geom1="little_link_3" geom2="middle_link_3"/>
  </contact>

  <!-- A finger's last joint has no motor. It follows the middle joint through a tendon with a
       little slack; the coefficients are the radii of the two pulleys. -->
  <tendon>
    <fixed name="index_coupling">
      <joint joint="index_distal" coef="0.00705"/>
      <joint joint="index_middle" coef="-0.00805"/>
    </fixed>
    <fixed name="middle_coupling">
      <joint joint="middle_distal" coef="0.00705"/>
      <joint joint="middle_middle" coef="-0.00805"/>
    </fixed>
    <fixed name="ring_coupling">
      <joint joint="ring_distal" coef="0.00705"/>
      <joint joint="ring_middle" coef="-0.00805"/>
    </fixed>
    <fixed name="little_coupling">
      <joint joint="little_distal" coef="0.00705"/>
      <joint joint="little_middle" coef="-0.00805"/>
    </fixed>
  </tendon>

  <actuator>
    <position name="wrist_deviation" joint="wrist_deviation" class="wrist"
              forcerange="-4.785 4.785"/>
    <position name="wrist_flexion" joint="wrist_flexion" class="wrist"
              forcerange="-2.175 2.175"/>
    <position name="index_spread" joint="index_spread"/>
    <position name="index_proximal" joint="index_proximal"/>
    <position name="index_middle" joint="index_middle" class="middle"/>
    <position name="middle_spread" joint="middle_spread"/>
    <position name="middle_proximal" joint="middle_proximal"/>
    <position name="middle_middle" joint="middle_middle" class="middle"/>
    <position name="ring_spread" joint="ring_spread"/>
    <position name="ring_proximal" joint="ring_proximal"/>
    <position name="ring_middle" joint="ring_middle" class="middle"/>
    <position name="little_metacarpal" joint="little_metacarpal"/>
    <position name="little_spread" joint="little_spread"/>
    <position name="little_proximal" joint="little_proximal"/>
    <position name="little_middle" joint="little_middle" class="middle"/>
    <position name="thumb_rotation" joint="thumb_rotation" forcerange="-2.3722 2.3722"/>
    <position name="thumb_proximal" joint="thumb_proximal" forcerange="-1.45 1.45"/>
    <position name="thumb_spread" joint="thumb_spread" forcerange="-0.99 0.99"/>
    <position name="thumb_middle" joint="thumb_middle" forcerange="-0.99 0.99"/>
    <position name="thumb_distal" joint="thumb_distal" forcerange="-0.81 0.81"/>
  </actuator>

  <keyframe>
    <!-- A line each for the wrist, the four fingers and the thumb. -->
    <key name="start"
         qpos="-0.1651 -0.3197
               0.1434 0.3203 0.7126 0.6705
               0.0002 0.3153 0.7660 0.7323
               0.0004 0.3674 0.7120 0.6699
               0.0525 -0.1362 0.3987 0.7416 0.7041
               0.0037 0.5506 -0.0145 -0.0015 -0.7895"/>
  </keyframe>
</mujoco>
