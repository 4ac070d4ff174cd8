<!-- A 42 kg biped with 17 motors. Its numbers are those of Gymnasium's Humanoid, down to the small
     differences between left and right (hip armature, knee stiffness), so that results compare. -->
<mujoco model="humanoid">
  <option timestep="0.003" integrator="RK4" solver="PGS" iterations="50"/>

  <default>
    <!-- A contact takes the larger condim of its geoms, so only the floor has friction. -->
    <geom type="capsule" condim="1" margin="0.001" rgba="0.2 0.55 0.62 1"/>
    <motor ctrlrange="-0.4 0.4"/>
    <default class="leg">
      <geom rgba="0.22 0.3 0.45 1"/>
    </default>
    <default class="extremity">
      <geom type="sphere" rgba="0.95 0.72 0.35 1"/>
    </default>

    <default class="abdomen">
      <joint stiffness="10" damping="5" armature="0.02"/>
    </default>
    <default class="hip">
      <joint stiffness="10" damping="5" armature="0.01"/>
      <default class="hip_y">
        <joint axis="0 1 0" range="-110 20" stiffness="20"/>
      </default>
    </default>
    <default class="knee">
      <joint pos="0 0 0.02" axis="0 -1 0" range="-160 -2" damping="1" armature="0.006"/>
    </default>
    <default class="shoulder_1">
      <joint stiffness="1" damping="1" armature="0.0068"/>
    </default>
    <default class="shoulder_2">
      <joint stiffness="1" damping="1" armature="0.0051"/>
    </default>
    <default class="elbow">
      <joint range="-90 50" damping="1" armature="0.0028"/>
    </default>
  </default>

  <worldbody>
    <geom name="floor" type="plane" size="0 0 1" condim="3" rgba="0.8 0.82 0.85 1"/>

    <body name="torso" pos="0 0 1.4">
      <freejoint name="root"/>
      <geom name="chest" fromto="0 -0.07 0 0 0.07 0" size="0.07"/>
      <geom name="head" class="extremity" pos="0 0 0.19" size="0.09"/>
      <geom name="ribs" fromto="-0.01 -0.06 -0.12 -0.01 0.06 -0.12" size="0.06"/>

      <!-- Waist and pelvis are each pitched by -0.004 rad. -->
      <body name="waist" pos="-0.01 0 -0.26" quat="1 0 -0.002 0">
        <joint name="abdomen_z" class="abdomen" pos="0 0 0.065" axis="0 0 1" range="-45 45"
               stiffness="20"/>
        <joint name="abdomen_y" class="abdomen" pos="0 0 0.065" axis="0 1 0" range="-75 30"/>
        <geom fromto="0 -0.06 0 0 0.06 0" size="0.06"/>

        <!-- The feet are rigid, yet bodies of their own: MuJoCo scales the softness of a contact
             by the inertia at the centre of the body that it touches. -->
        <body name="pelvis" pos="0 0 -0.165" quat="1 0 -0.002 0">
          <joint name="abdomen_x" class="abdomen" pos="0 0 0.1" axis="1 0 0" range="-35 35"/>
          <geom class="leg" fromto="-0.02 -0.07 0 -0.02 0.07 0" size="0.09"/>

          <body name="right_thigh" pos="0 -0.1 -0.04">
            <joint name="right_hip_x" class="hip" axis="1 0 0" range="-25 5"/>
            <joint name="right_hip_z" class="hip" axis="0 0 1" range="-60 35"/>
            <joint name="right_hip_y" class="hip_y" armature="0.008"/>
            <geom class="leg" fromto="0 0 0 0 0.01 -0.34" size="0.06"/>
            <body name="right_shin" pos="0 0.01 -0.403">
              <joint name="right_knee" class="knee"/>
              <geom class="leg" fromto="0 0 0 0 0 -0.3" size="0.049"/>
              <body name="right_foot" pos="0 0 -0.35">
                <geom class="extremity" size="0.075"/>
              </body>
            </body>
          </body>

          <body name="left_thigh" pos="0 0.1 -0.04">
            <joint name="left_hip_x" class="hip" axis="-1 0 0" range="-25 5"/>
            <joint name="left_hip_z" class="hip" axis="0 0 -1" range="-60 35"/>
            <joint name="left_hip_y" class="hip_y"/>
            <geom class="leg" fromto="0 0 0 0 -0.01 -0.34" size="0.06"/>
            <body name="left_shin" pos="0 -0.01 -0.403">
              <joint name="left_knee" class="knee" stiffness="1"/>
              <geom class="leg" fromto="0 0 0 0 0 -0.3" size="0.049"/>
              <body name="left_foot" pos="0 0 -0.35">
                <geom class="extremity" size="0.075"/>
              </body>
            </body>
          </body>
        </body>
      </body>

      <body name="right_upper_arm" pos="0 -0.17 0.06">
        <joint name="right_shoulder_1" class="shoulder_1" axis="2 1 1" range="-85 60"/>
        <joint name="right_shoulder_2" class="shoulder_2" axis="0 -1 1" range="-85 60"/>
        <geom fromto="0 0 0 0.16 -0.16 -0.16" size="0.04"/>
        <body name="right_forearm" pos="0.18 -0.18 -0.18">
          <joint name="right_elbow" class="elbow" axis="0 -1 1"/>
          <geom fromto="0.01 0.01 0.01 0.17 0.17 0.17" size="0.031"/>
          <geom class="extremity" pos="0.18 0.18 0.18" size="0.04"/>
        </body>
      </body>

      <body name="left_upper_arm" pos="0 0.17 0.06">
        <joint name="left_shoulder_1" class="shoulder_1" axis="2 -1 1" range="-60 85"/>
        <joint name="left_shoulder_2" class="shoulder_2" axis="0 1 1" range="-60 85"/>
        <geom fromto="0 0 0 0.16 0.16 -0.16" size="0.04"/>
        <body name="left_forearm" pos="0.18 0.18 -0.18">
          <joint name="left_elbow" class="elbow" axis="0 -1 -1"/>
          <geom fromto="0.01 -0.01 0.01 0.17 -0.17 0.17" size="0.031"/>
          <geom class="extremity" pos="0.18 -0.18 0.18" size="0.04"/>
        </body>
      </body>
    </body>
  </worldbody>

  <!-- In the order of the joints, except that the first two are swapped, as in Gymnasium. -->
  <actuator>
    <motor name="abdomen_y" joint="abdomen_y" gear="100"/>
    <motor name="abdomen_z" joint="abdomen_z" gear="100"/>
    <motor name="abdomen_x" joint="abdomen_x" gear="100"/>
    <motor name="right_hip_x" joint="right_hip_x" gear="100"/>
    <motor name="right_hip_z" joint="right_hip_z" gear="100"/>
    <motor name="right_hip_y" joint="right_hip_y" gear="300"/>
    <motor name="right_knee" joint="right_knee" gear="200"/>
    <motor name="left_hip_x" joint="left_hip_x" gear="100"/>
    <motor name="left_hip_z" joint="left_hip_z" gear="100"/>
    <motor name="left_hip_y" joint="left_hip_y" gear="300"/>
    <motor name="left_knee" joint="left_knee" gear="200"/>
    <motor name="right_shoulder_1" joint="right_shoulder_1" gear="25"/>
    <motor name="right_shoulder_2" joint="right_shoulder_2" gear="25"/>
    <motor name="right_elbow" joint="right_elbow" gear="25"/>
    <motor name="left_shoulder_1" joint="left_shoulder_1" gear="25"/>
    <motor name="left_shoulder_2" joint="left_shoulder_2" gear="25"/>
    <motor name="left_elbow" joint="left_elbow" gear="25"/>
  </actuator>
</mujoco>
