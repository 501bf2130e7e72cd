<!-- The scene fills in the rod's inertial and the names after a dollar sign. -->
<mujoco model="pendulum">
  <compiler inertiafromgeom="false"/>
  <option timestep="0.002" integrator="RK4">
    <flag contact="disable"/>
  </option>
  <statistic center="0 0 -0.1" extent="1.2"/>
  <visual>
    <headlight ambient="0.42 0.42 0.45" diffuse="0.4 0.4 0.4" specular="0.1 0.1 0.1"/>
    <quality numslices="36" numstacks="2" numquads="1"/>
    <global fovy="32"/>
    <map znear="0.05" zfar="40" shadowclip="1.1"/>
  </visual>
  <asset>
    <material name="floor" rgba="0.3 0.335 0.4 1" specular="0" shininess="0"/>
    <material name="frame" rgba="0.52 0.56 0.63 1" specular="0.3"/>
    <material name="motor" rgba="0.07 0.075 0.09 1" specular="0.6" shininess="0.6"/>
    <material name="rod" rgba="0.2 0.55 1 1" specular="0.4" shininess="0.5"/>
    <material name="bob" rgba="1 0.58 0.18 1" specular="0.4" shininess="0.5"/>
  </asset>
  <default>
    <geom type="cylinder" zaxis="0 1 0" contype="0" conaffinity="0"/>
  </default>

  <worldbody>
    <light type="directional" dir="0.35 0.45 -1" pos="-0.7 -0.9 1.6" diffuse="0.6 0.58 0.55"/>
    <geom size="0.4 0.008" zaxis="0 0 1" pos="0 0.08 -0.648" material="floor"/>
    <geom type="box" size="0.15 0.009 0.09" pos="0 0.13 -0.631" material="frame"/>
    <geom type="box" size="0.022 0.34 0.018" pos="0 0.09 -0.29" material="frame"/>
    <geom size="0.048 0.028" pos="0 0.044 0" material="motor"/>
    <body name="rod">
      <joint name="pivot" axis="0 -1 0"/>
      <geom size="0.028 0.009" material="rod"/>
      <geom size="0.01 0.012" material="frame"/>
      <geom size="0.008" fromto="0 0 0 0 0 -$length" material="rod"/>
      <geom size="$radius 0.02" pos="0 0 -$length" material="bob"/>
      <geom size="0.01 0.023" pos="0 0 -$length" material="motor"/>
    </body>
  </worldbody>
  <actuator>
    <motor name="pivot" joint="pivot"/>
  </actuator>
</mujoco>
