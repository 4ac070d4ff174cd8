<mujoco>
  <worldbody>
    <geom type="plane" size="5 5 0.1"/>
    <body name="torso" pos="0 0 0.4">
      <freejoint/>
      <geom type="box" size="0.1 0.1 0.05"/>
      <body name="leg" pos="0 0 -0.05">
        <joint name="hip" axis="0 1 0" range="-60 60"/>
        <geom type="capsule" fromto="0 0 0 0 0 -0.25" size="0.03"/>
      </body>
    </body>
  </worldbody>
  <actuator><motor joint="hip" gear="3" ctrlrange="-2 2"/></actuator>
  <keyframe><key name="home" qpos="0 0 0.6 1 0 0 0 0.5"/></keyframe>
</mujoco>
