<!-- The scene fills in the frame's inertial. Only the floor and the hull collide. -->
<mujoco model="quadrotor">
  <compiler inertiafromgeom="false"/>
  <option timestep="0.002" integrator="RK4"/>
  <statistic center="0 0 1" extent="2.5"/>
  <visual>
    <headlight ambient="0.45 0.45 0.48" diffuse="0.35 0.35 0.35" specular="0.1 0.1 0.1"/>
    <quality numslices="24" numstacks="4" numquads="1"/>
    <global fovy="36"/>
    <map znear="0.02" zfar="30" shadowclip="1"/>
  </visual>
  <asset>
    <material name="floor" rgba="0.3 0.335 0.4 1" specular="0" shininess="0"/>
    <material name="hull" rgba="0.2 0.55 1 1" specular="0.4" shininess="0.5"/>
    <material name="carbon" rgba="0.42 0.45 0.51 1" specular="0.3"/>
    <material name="steel" rgba="0.78 0.8 0.84 1" specular="0.5"/>
    <material name="front" rgba="1 0.58 0.18 1" specular="0.4"/>
    <material name="lens" rgba="0.05 0.06 0.08 1" specular="0.8"/>
    <material name="blur" rgba="0.62 0.7 0.82 0.2" specular="0"/>
  </asset>
  <default>
    <geom type="cylinder" contype="0" conaffinity="0"/>
    <site group="5"/>
  </default>

  <worldbody>
    <light type="directional" dir="0.1 0.15 -1" pos="-0.3 -0.5 5" diffuse="0.5 0.49 0.47"/>
    <geom name="floor" type="plane" size="1 1 1" group="5" conaffinity="1"/>
    <geom size="0.45 0.004" pos="0 0 -0.004" material="floor"/>
    <geom type="box" size="0.16 0.02 0.001" pos="0 0.1 0" material="steel"/>
    <geom type="box" size="0.16 0.02 0.001" pos="0 -0.1 0" material="steel"/>
    <geom type="box" size="0.02 0.1 0.001" material="steel"/>

    <body name="frame">
      <freejoint name="frame"/>
      <site name="origin"/>
      <geom name="hull" type="box" size="0.15 0.19 0.055" pos="0 0 0.025" group="5" contype="1"/>
      <geom type="box" size="0.125 0.04 0.018" pos="-0.005 0 0.022" material="hull"/>
      <geom type="box" size="0.075 0.032 0.012" pos="-0.02 0 -0.006" material="carbon"/>
      <geom type="box" size="0.05 0.028 0.005" pos="0.01 0 0.045" material="steel"/>
      <geom size="0.021 0.028" pos="0.14 0 0.02" zaxis="0 1 0" material="steel"/>
      <geom size="0.013 0.008" pos="0.16 0 0.02" zaxis="1 0 0" material="lens"/>

      <site name="rotor1" pos="-0.14 -0.18 0.05"/>
      <geom size="0.009" fromto="-0.09 -0.03 0.025 -0.14 -0.18 0.025" material="carbon"/>
      <geom size="0.018 0.014" pos="-0.14 -0.18 0.034" material="steel"/>
      <geom size="0.004" fromto="-0.14 -0.18 0.02 -0.14 -0.18 -0.03" material="carbon"/>
      <geom size="0.125 0.0006" pos="-0.14 -0.18 0.05" material="blur"/>
      <geom type="box" size="0.12 0.008 0.001" pos="-0.14 -0.18 0.052" euler="0 0 -25" material="carbon"/>

      <site name="rotor2" pos="-0.14 0.18 0.05"/>
      <geom size="0.009" fromto="-0.09 0.03 0.025 -0.14 0.18 0.025" material="carbon"/>
      <geom size="0.018 0.014" pos="-0.14 0.18 0.034" material="steel"/>
      <geom size="0.004" fromto="-0.14 0.18 0.02 -0.14 0.18 -0.03" material="carbon"/>
      <geom size="0.125 0.0006" pos="-0.14 0.18 0.05" material="blur"/>
      <geom type="box" size="0.12 0.008 0.001" pos="-0.14 0.18 0.052" euler="0 0 55" material="carbon"/>

      <site name="rotor3" pos="0.14 0.18 0.08"/>
      <geom size="0.009" fromto="0.07 0.03 0.025 0.14 0.18 0.055" material="carbon"/>
      <geom size="0.018 0.014" pos="0.14 0.18 0.064" material="front"/>
      <geom size="0.004" fromto="0.14 0.18 0.05 0.14 0.18 -0.03" material="carbon"/>
      <geom size="0.125 0.0006" pos="0.14 0.18 0.08" material="blur"/>
      <geom type="box" size="0.12 0.008 0.001" pos="0.14 0.18 0.082" euler="0 0 -5" material="carbon"/>

      <site name="rotor4" pos="0.14 -0.18 0.08"/>
      <geom size="0.009" fromto="0.07 -0.03 0.025 0.14 -0.18 0.055" material="carbon"/>
      <geom size="0.018 0.014" pos="0.14 -0.18 0.064" material="front"/>
      <geom size="0.004" fromto="0.14 -0.18 0.05 0.14 -0.18 -0.03" material="carbon"/>
      <geom size="0.125 0.0006" pos="0.14 -0.18 0.08" material="blur"/>
      <geom type="box" size="0.12 0.008 0.001" pos="0.14 -0.18 0.082" euler="0 0 75" material="carbon"/>
    </body>
  </worldbody>

  <!-- Neighbours spin opposite ways, or yaw could not be steered apart from roll. -->
  <actuator>
    <motor name="rotor1" site="rotor1" gear="0 0 1 0 0 -0.0201"/>
    <motor name="rotor2" site="rotor2" gear="0 0 1 0 0 0.0201"/>
    <motor name="rotor3" site="rotor3" gear="0 0 1 0 0 -0.0201"/>
    <motor name="rotor4" site="rotor4" gear="0 0 1 0 0 0.0201"/>
  </actuator>
  <sensor>
    <framequat name="attitude" objtype="site" objname="origin"/>
    <gyro name="angular_velocity" site="origin"/>
  </sensor>
</mujoco>
