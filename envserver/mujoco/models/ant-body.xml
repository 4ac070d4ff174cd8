<!-- The four-legged robot and its floor, which ant.xml and the staircases include. -->
<mujoco>
  <option timestep="0.01" integrator="RK4"/>

  <default>
    <geom margin="0.01"/>
    <!-- The two masks let the ant touch the terrain, but never itself. -->
    <default class="terrain">
      <geom type="box" contype="0" conaffinity="1" rgba="0.8 0.82 0.85 1"/>
    </default>
    <default class="ant">
      <!-- The links share a colour because their ends coincide, and two would speckle there. -->
      <geom type="capsule" size="0.08" density="5" contype="1" conaffinity="0"
            rgba="0.92 0.6 0.27 1"/>
      <joint armature="1" damping="1"/>
      <motor gear="150" ctrlrange="-1 1"/>
      <default class="hip">
        <joint axis="0 0 1" range="-30 30"/>
      </default>
      <!-- Episodes start at 0, outside this range, so the limits first swing the feet down. -->
      <default class="ankle">
        <joint range="30 70"/>
      </default>
      <!-- The same movement with the opposite sign, as Gymnasium reports legs 2 and 3. -->
      <default class="reversed_ankle">
        <joint range="-70 -30"/>
      </default>
    </default>
  </default>

  <worldbody>
    <geom name="floor" class="terrain" type="plane" size="0 0 1"/>

    <!-- The stubs are rigid, yet bodies of their own: MuJoCo scales the softness of a contact by
         the inertia at the centre of the body that it touches. -->
    <body name="torso" pos="0 0 0.75" childclass="ant">
      <freejoint name="root"/>
      <geom type="sphere" size="0.25" rgba="0.8 0.36 0.18 1"/>

      <body name="stub_1">
        <geom fromto="0 0 0 0.2 0.2 0"/>
        <body name="thigh_1" pos="0.2 0.2 0">
          <joint name="hip_1" class="hip"/>
          <geom fromto="0 0 0 0.2 0.2 0"/>
          <body name="shin_1" pos="0.2 0.2 0">
            <joint name="ankle_1" class="ankle" axis="-1 1 0"/>
            <geom fromto="0 0 0 0.4 0.4 0"/>
          </body>
        </body>
      </body>

      <body name="stub_2">
        <geom fromto="0 0 0 -0.2 0.2 0"/>
        <body name="thigh_2" pos="-0.2 0.2 0">
          <joint name="hip_2" class="hip"/>
          <geom fromto="0 0 0 -0.2 0.2 0"/>
          <body name="shin_2" pos="-0.2 0.2 0">
            <joint name="ankle_2" class="reversed_ankle" axis="1 1 0"/>
            <geom fromto="0 0 0 -0.4 0.4 0"/>
          </body>
        </body>
      </body>

      <body name="stub_3">
        <geom fromto="0 0 0 -0.2 -0.2 0"/>
        <body name="thigh_3" pos="-0.2 -0.2 0">
          <joint name="hip_3" class="hip"/>
          <geom fromto="0 0 0 -0.2 -0.2 0"/>
          <body name="shin_3" pos="-0.2 -0.2 0">
            <joint name="ankle_3" class="reversed_ankle" axis="-1 1 0"/>
            <geom fromto="0 0 0 -0.4 -0.4 0"/>
          </body>
        </body>
      </body>

      <body name="stub_4">
        <geom fromto="0 0 0 0.2 -0.2 0"/>
        <body name="thigh_4" pos="0.2 -0.2 0">
          <joint name="hip_4" class="hip"/>
          <geom fromto="0 0 0 0.2 -0.2 0"/>
          <body name="shin_4" pos="0.2 -0.2 0">
            <joint name="ankle_4" class="ankle" axis="1 1 0"/>
            <geom fromto="0 0 0 0.4 -0.4 0"/>
          </body>
        </body>
      </body>
    </body>
  </worldbody>

  <!-- Leg 4 comes first, as in Gymnasium, so that policies carry over. -->
  <actuator>
    <motor name="hip_4" joint="hip_4" class="ant"/>
    <motor name="ankle_4" joint="ankle_4" class="ant"/>
    <motor name="hip_1" joint="hip_1" class="ant"/>
    <motor name="ankle_1" joint="ankle_1" class="ant"/>
    <motor name="hip_2" joint="hip_2" class="ant"/>
    <motor name="ankle_2" joint="ankle_2" class="ant"/>
    <motor name="hip_3" joint="hip_3" class="ant"/>
    <motor name="ankle_3" joint="ankle_3" class="ant"/>
  </actuator>
</mujoco>
