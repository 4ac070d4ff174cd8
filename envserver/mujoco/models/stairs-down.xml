<!-- The ant on top of a wide staircase that descends along x, in a pen of x in [-1, 7] and y in
     [-1, 5]. The steps are 2 deep, and 8/6.3, 8/8.9 and 0.5 high. -->
<mujoco model="stairs-down">
  <!-- Softer contacts than on the level floor. This precedes the include so that the ant's classes
       inherit it. -->
  <default>
    <geom solimp="0.8 0.8 0.01"/>
    <!-- Group 3 collides but is not drawn: the walls would hide the ant. -->
    <default class="wall">
      <geom type="box" contype="0" conaffinity="1" margin="0.01" group="3"/>
    </default>
  </default>

  <include file="ant-body.xml"/>

  <worldbody>
    <geom name="top_step" class="terrain" pos="0 2 0.634921" size="1 3 0.634921"
          rgba="0.36 0.52 0.68 1"/>
    <geom name="middle_step" class="terrain" pos="2 2 0.449438" size="1 3 0.449438"
          rgba="0.47 0.62 0.75 1"/>
    <geom name="bottom_step" class="terrain" pos="4 2 0.25" size="1 3 0.25"
          rgba="0.6 0.72 0.82 1"/>

    <geom name="back_wall" class="wall" pos="-2 2 4" size="1 3 4"/>
    <geom name="front_wall" class="wall" pos="8 2 4" size="1 3 4"/>
    <geom name="right_wall" class="wall" pos="3 -2 4" size="6 1 4"/>
    <geom name="left_wall" class="wall" pos="3 6 4" size="6 1 4"/>
  </worldbody>

  <keyframe>
    <!-- 0.75 above the step, as on the level floor. From z = 1.5, where the thesis's code starts,
         the ankles snap into their range against the step and throw the ant up at 5 m/s. -->
    <key name="start" qpos="0 0 2.02  1 0 0 0  0 0 0 0 0 0 0 0"/>
  </keyframe>
</mujoco>
