<!-- The ant on an endless, level floor. -->
<mujoco model="ant">
  <include file="ant-body.xml"/>
</mujoco>
