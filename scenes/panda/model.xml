<!-- The scene fills in the payload's inertial. Geoms are for looks only. -->
<mujoco model="panda">
  <compiler angle="radian" inertiafromgeom="false"/>
  <option timestep="0.001" integrator="RK4">
    <flag contact="disable"/>
  </option>
  <statistic center="0.2 0 0.4" extent="1.3"/>
  <visual>
    <headlight ambient="0.4 0.4 0.43" diffuse="0.35 0.35 0.35" specular="0.1 0.1 0.1"/>
    <quality numslices="20" numstacks="8" numquads="1"/>
    <global fovy="32"/>
    <map znear="0.05" zfar="40" shadowclip="1.1"/>
  </visual>
  <asset>
    <material name="table" rgba="0.3 0.335 0.4 1" specular="0" shininess="0"/>
    <material name="shell" rgba="0.93 0.94 0.95 1" specular="0.3" shininess="0.5"/>
    <material name="dark" rgba="0.1 0.11 0.13 1" specular="0.4" shininess="0.5"/>
    <material name="steel" rgba="0.62 0.66 0.72 1" specular="0.6" shininess="0.6"/>
    <material name="lamp" rgba="0.2 0.55 1 1" emission="0.6"/>
  </asset>
  <default>
    <geom type="capsule" material="shell" contype="0" conaffinity="0"/>
    <joint armature="0.1" damping="1" range="-2.8973 2.8973"/>
    <default class="tube">
      <geom type="cylinder"/>
    </default>
    <default class="ring">
      <geom type="cylinder" material="dark"/>
    </default>
  </default>

  <worldbody>
    <light type="directional" dir="-0.35 0.3 -1" pos="0.9 -0.6 2" diffuse="0.5 0.49 0.47"/>
    <geom type="box" size="0.22 0.22 0.012" pos="-0.02 0 -0.212" material="table"/>
    <geom type="box" size="0.09 0.09 0.1" pos="-0.02 0 -0.11" material="table"/>
    <geom type="box" size="0.135 0.11 0.008" pos="-0.02 0 -0.008" material="steel"/>
    <geom class="tube" size="0.078" fromto="0 0 0 0 0 0.07"/>
    <geom class="tube" size="0.063" fromto="0 0 0.07 0 0 0.137"/>
    <geom type="box" size="0.06 0.066 0.034" pos="-0.075 0 0.034"/>
    <geom class="tube" size="0.0645" fromto="0 0 0.085 0 0 0.093" material="lamp"/>

    <body name="link1" pos="0 0 0.333">
      <joint name="joint1"/>
      <inertial mass="4.970684" pos="0.003875 0.002081 -0.04762" fullinertia="0.70337 0.70661 0.009117 -0.000139 0.006772 0.019169"/>
      <geom class="ring" size="0.06" fromto="0 0 -0.197 0 0 -0.185"/>
      <geom class="tube" size="0.058" fromto="0 0 -0.185 0 0 -0.125"/>
      <geom size="0.058" fromto="0 0 -0.125 0 -0.062 0"/>
      <geom class="tube" size="0.06" fromto="0 -0.005 0 0 -0.07 0"/>
      <geom class="ring" size="0.036" fromto="0 -0.1 0 0 -0.121 0"/>

      <body name="link2" quat="1 -1 0 0">
        <joint name="joint2" range="-1.7628 1.7628"/>
        <inertial mass="0.646926" pos="-0.003141 -0.02872 0.003495" fullinertia="0.007962 0.02811 0.025995 -0.003925 0.010254 0.000704"/>
        <geom class="ring" size="0.0615" fromto="0 0 -0.005 0 0 0.005"/>
        <geom class="tube" size="0.06" fromto="0 0 0.005 0 0 0.07"/>
        <geom class="ring" size="0.036" fromto="0 0 0.1 0 0 0.121"/>
        <geom size="0.058" fromto="0 0 0.062 0 -0.125 0"/>
        <geom class="tube" size="0.058" fromto="0 -0.125 0 0 -0.19 0"/>

        <body name="link3" pos="0 -0.316 0" quat="1 1 0 0">
          <joint name="joint3"/>
          <inertial mass="3.228604" pos="0.027518 0.039252 -0.066502" fullinertia="0.037242 0.036155 0.01083 -0.004761 -0.011396 -0.012805"/>
          <geom class="ring" size="0.059" fromto="0 0 -0.126 0 0 -0.116"/>
          <geom class="tube" size="0.055" fromto="0 0 -0.116 0 0 -0.075"/>
          <geom size="0.053" fromto="0 0 -0.075 0.0825 0.052 0"/>
          <geom class="tube" size="0.055" fromto="0.0825 0.005 0 0.0825 0.06 0"/>
          <geom class="ring" size="0.032" fromto="0.0825 0.09 0 0.0825 0.106 0"/>

          <body name="link4" pos="0.0825 0 0" quat="1 1 0 0">
            <joint name="joint4" range="-3.0718 -0.0698"/>
            <inertial mass="3.587895" pos="-0.05317 0.104419 0.027454" fullinertia="0.025853 0.019552 0.028323 0.007796 -0.001332 0.008641"/>
            <geom class="ring" size="0.0565" fromto="0 0 -0.005 0 0 0.005"/>
            <geom class="tube" size="0.055" fromto="0 0 0.005 0 0 0.06"/>
            <geom class="ring" size="0.032" fromto="0 0 0.09 0 0 0.106"/>
            <geom size="0.053" fromto="0 0 0.052 -0.0825 0.078 0"/>
            <geom class="tube" size="0.055" fromto="-0.0825 0.078 0 -0.0825 0.12 0"/>

            <body name="link5" pos="-0.0825 0.384 0" quat="1 -1 0 0">
              <joint name="joint5"/>
              <inertial mass="1.225946" pos="-0.011953 0.041065 -0.038437" fullinertia="0.035549 0.029474 0.008627 -0.002117 -0.004037 0.000229"/>
              <geom class="ring" size="0.056" fromto="0 0 -0.264 0 0 -0.254"/>
              <geom size="0.053" fromto="0 0 -0.254 0 0.004 -0.2"/>
              <geom size="0.036" fromto="0 0.015 -0.19 0 0.072 -0.09"/>
              <geom size="0.036" fromto="0 0.072 -0.09 0 0.072 -0.02"/>
              <geom class="tube" size="0.047" fromto="0 0.036 0 0 0.104 0"/>
              <geom class="ring" size="0.03" fromto="0 0.1 0 0 0.11 0"/>

              <body name="link6" quat="1 1 0 0">
                <joint name="joint6" range="-0.0175 3.7525"/>
                <inertial mass="1.666555" pos="0.060149 -0.014117 -0.010517" fullinertia="0.001964 0.004354 0.005433 0.000109 -0.001158 0.000341"/>
                <geom class="ring" size="0.048" fromto="0 0 -0.036 0 0 -0.028"/>
                <geom class="tube" size="0.046" fromto="0 0 -0.028 0 0 0.04"/>
                <geom size="0.038" fromto="0 0 0.005 0.088 0 0"/>
                <geom size="0.044" fromto="0.088 0.03 0 0.088 -0.04 0"/>

                <body name="link7" pos="0.088 0 0" quat="1 1 0 0">
                  <joint name="joint7"/>
                  <inertial mass="0.735522" pos="0.010517 -0.004252 0.061597" fullinertia="0.012516 0.010027 0.004815 -0.000428 -0.001196 -0.000741"/>
                  <geom class="ring" size="0.045" fromto="0 0 0.048 0 0 0.057"/>
                  <geom class="tube" size="0.044" fromto="0 0 0.057 0 0 0.094"/>
                  <geom class="tube" size="0.032" fromto="0 0 0.094 0 0 0.107" material="steel"/>

                  <body name="payload" pos="0 0 0.107">
                    <site name="flange" group="5"/>
                  </body>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>

  <actuator>
    <motor name="joint1" joint="joint1"/>
    <motor name="joint2" joint="joint2"/>
    <motor name="joint3" joint="joint3"/>
    <motor name="joint4" joint="joint4"/>
    <motor name="joint5" joint="joint5"/>
    <motor name="joint6" joint="joint6"/>
    <motor name="joint7" joint="joint7"/>
  </actuator>
</mujoco>
