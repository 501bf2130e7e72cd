<!-- The benchmark of Meijaard et al. (2007) with z up, which negates every z and Ixz.
     The frame's origin is where the rear wheel touches the ground. Inertias are explicit, so
     geoms that collide with nothing are for looks only. -->
<mujoco model="bicycle">
  <compiler inertiafromgeom="false" discardvisual="$bare"/>
  <option timestep="$timestep" integrator="implicit" cone="elliptic" impratio="100" gravity="0 0 -9.81"/>
  <statistic center="0.5 0 0.8" extent="20"/>
  <visual>
    <headlight ambient="0.45 0.45 0.47" diffuse="0.35 0.35 0.35" specular="0.05 0.05 0.05"/>
    <quality numslices="14" numstacks="6" numquads="1"/>
    <global fovy="40"/>
    <map znear="0.02" zfar="150" shadowclip="0.12"/>
  </visual>
  <asset>
    <texture name="paving" type="2d" builtin="checker" width="64" height="64"
             rgb1="0.38 0.42 0.48" rgb2="0.405 0.445 0.505"/>
    <material name="ground" texture="paving" texuniform="true" texrepeat="0.2 0.2" specular="0" shininess="0"/>
    <material name="paint" rgba="1 0.55 0.15 1" specular="0.5" shininess="0.6"/>
    <material name="steel" rgba="0.8 0.83 0.87 1" specular="0.5" shininess="0.5"/>
    <material name="rubber" rgba="0.06 0.065 0.08 1" specular="0.1"/>
    <material name="jersey" rgba="0.2 0.55 1 1" specular="0.1"/>
    <material name="trousers" rgba="0.13 0.17 0.27 1" specular="0.1"/>
    <material name="skin" rgba="0.85 0.66 0.53 1" specular="0.1"/>
    <material name="helmet" rgba="0.95 0.96 0.98 1" specular="0.5"/>
    <mesh name="rear_tyre" builtin="supertorus" params="28 0.07 1 1" scale="0.28 0.28 0.28"/>
    <mesh name="front_tyre" builtin="supertorus" params="28 0.06 1 1" scale="0.33 0.33 0.33"/>
  </asset>
  <default>
    <geom type="capsule" contype="0" conaffinity="0" material="paint" solref="$contact_time 1"
          solimp="0.95 0.99 0.001" friction="1"/>
    <default class="solid">
      <geom contype="1" group="3"/>
    </default>
    <default class="spoke">
      <geom type="box" material="steel"/>
    </default>
  </default>

  <worldbody>
    <geom name="ground" type="plane" size="0 0 400" conaffinity="1" material="ground"/>
    <body name="frame">
      <freejoint name="frame"/>
      <inertial pos="0.3 0 0.9" mass="85" fullinertia="9.2 11 2.8 0 -2.4 0"/>
      <light type="directional" mode="trackcom" dir="0.3 -0.4 -1" pos="-0.9 1.6 4.9" diffuse="0.55 0.53 0.5"/>
      <!-- What a fallen rider lies on. It is clear of the ground until well after a run has ended. -->
      <geom class="solid" type="sphere" size="0.2" pos="0.4 0 1.2"/>

      <geom size="0.019" fromto="0.41 0 0.27 0.245 0 0.8"/>
      <geom size="0.022" fromto="0.41 0 0.27 0.86 0 0.74"/>
      <geom size="0.018" fromto="0.255 0 0.77 0.835 0 0.82"/>
      <geom size="0.024" fromto="0.863 0 0.73 0.827 0 0.84"/>
      <geom size="0.011" fromto="0 0.055 0.3 0.41 0.03 0.27"/>
      <geom size="0.011" fromto="0 -0.055 0.3 0.41 -0.03 0.27"/>
      <geom size="0.01" fromto="0 0.055 0.3 0.255 0.015 0.77"/>
      <geom size="0.01" fromto="0 -0.055 0.3 0.255 -0.015 0.77"/>
      <geom size="0.013" fromto="0.245 0 0.8 0.215 0 0.9" material="steel"/>
      <geom type="ellipsoid" size="0.14 0.075 0.028" pos="0.22 0 0.91" material="rubber"/>
      <geom type="cylinder" size="0.09 0.003" pos="0.41 -0.05 0.27" zaxis="0 1 0" material="steel"/>
      <geom size="0.01" fromto="0.41 0.07 0.27 0.57 0.08 0.3" material="steel"/>
      <geom size="0.01" fromto="0.41 -0.07 0.27 0.25 -0.08 0.24" material="steel"/>

      <geom size="0.095" fromto="0.2 -0.06 1.01 0.2 0.06 1.01" material="trousers"/>
      <geom size="0.068" fromto="0.21 0.1 0.99 0.58 0.12 0.77" material="trousers"/>
      <geom size="0.048" fromto="0.58 0.12 0.77 0.52 0.12 0.39" material="trousers"/>
      <geom size="0.038" fromto="0.5 0.12 0.35 0.65 0.12 0.34" material="helmet"/>
      <geom size="0.068" fromto="0.21 -0.1 0.99 0.45 -0.12 0.65" material="trousers"/>
      <geom size="0.048" fromto="0.45 -0.12 0.65 0.2 -0.12 0.35" material="trousers"/>
      <geom size="0.038" fromto="0.18 -0.12 0.32 0.31 -0.12 0.27" material="helmet"/>
      <geom size="0.135" fromto="0.23 0 1.11 0.46 0 1.33" material="jersey"/>
      <geom size="0.07" fromto="0.5 -0.14 1.37 0.5 0.14 1.37" material="jersey"/>
      <geom size="0.044" fromto="0.5 0.18 1.36 0.62 0.24 1.14" material="jersey"/>
      <geom size="0.044" fromto="0.5 -0.18 1.36 0.62 -0.24 1.14" material="jersey"/>
      <geom type="sphere" size="0.095" pos="0.61 0 1.52" material="skin"/>
      <geom type="ellipsoid" size="0.135 0.108 0.08" pos="0.595 0 1.57" material="helmet"/>

      <body name="rear_wheel" pos="0 0 0.3">
        <joint name="rear_wheel" axis="0 1 0" frictionloss="$rear_drag"/>
        <inertial pos="0 0 0" mass="2" diaginertia="0.0603 0.12 0.0603"/>
        <geom name="rear_wheel" class="solid" type="ellipsoid" size="0.3 $half_width 0.3"/>
        <geom type="mesh" mesh="rear_tyre" zaxis="0 1 0" material="rubber"/>
        <geom type="cylinder" size="0.025 0.05" zaxis="0 1 0" material="steel"/>
        <geom class="spoke" size="0.27 0.003 0.004"/>
        <geom class="spoke" size="0.27 0.003 0.004" euler="0 45 0"/>
        <geom class="spoke" size="0.27 0.003 0.004" euler="0 90 0"/>
        <geom class="spoke" size="0.27 0.003 0.004" euler="0 135 0"/>
      </body>

      <body name="fork">
        <joint name="steer" pos="1.1 0 0" axis="$steer_axis"/>
        <inertial pos="0.9 0 0.7" mass="4" fullinertia="0.05892 0.06 0.00708 0 0.00756 0"/>
        <geom size="0.012" fromto="1.02 0.05 0.35 0.867 0.035 0.72"/>
        <geom size="0.012" fromto="1.02 -0.05 0.35 0.867 -0.035 0.72"/>
        <geom size="0.014" fromto="0.867 0 0.72 0.785 0 0.97" material="steel"/>
        <geom size="0.013" fromto="0.8 -0.28 0.98 0.8 0.28 0.98" material="rubber"/>
        <geom size="0.034" fromto="0.62 0.24 1.14 0.795 0.23 0.995" material="skin"/>
        <geom size="0.034" fromto="0.62 -0.24 1.14 0.795 -0.23 0.995" material="skin"/>

        <body name="front_wheel" pos="1.02 0 0.35">
          <joint name="front_wheel" axis="0 1 0" frictionloss="$front_drag"/>
          <inertial pos="0 0 0" mass="3" diaginertia="0.1405 0.28 0.1405"/>
          <geom name="front_wheel" class="solid" type="ellipsoid" size="0.35 $half_width 0.35"/>
          <geom type="mesh" mesh="front_tyre" zaxis="0 1 0" material="rubber"/>
          <geom type="cylinder" size="0.022 0.05" zaxis="0 1 0" material="steel"/>
          <geom class="spoke" size="0.32 0.003 0.004"/>
          <geom class="spoke" size="0.32 0.003 0.004" euler="0 45 0"/>
          <geom class="spoke" size="0.32 0.003 0.004" euler="0 90 0"/>
          <geom class="spoke" size="0.32 0.003 0.004" euler="0 135 0"/>
        </body>
      </body>
    </body>
  </worldbody>

  <actuator>
    <motor name="handlebar" joint="steer"/>
    <motor name="pedals" joint="rear_wheel"/>
  </actuator>
  <!-- Filled in by instruments.py. MuJoCo's own sensors would be one step old. -->
  <sensor>
    <user name="lean" dim="1"/>
    <user name="lean_rate" dim="1"/>
    <user name="heading" dim="1"/>
    <user name="speed" dim="1"/>
    <user name="place" dim="2"/>
    <user name="waypoint" dim="2"/>
  </sensor>
</mujoco>
