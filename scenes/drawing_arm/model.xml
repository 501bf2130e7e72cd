<!-- Joint frames, limits, masses and inertias are those of the AI Institute's spot_description;
     the shapes are ours. Bit 2 of contype is the desk. -->
<mujoco model="spot_arm">
  <compiler angle="radian" eulerseq="XYZ"/>
  <asset>
    <material name="shell" rgba="1 0.76 0.1 1" specular="0.3"/>
    <material name="dark" rgba="0.13 0.14 0.16 1" specular="0.4"/>
    <material name="metal" rgba="0.66 0.69 0.74 1" specular="0.6"/>
  </asset>
  <default>
    <default class="arm">
      <geom type="cylinder" material="dark" contype="0" conaffinity="0"/>
      <default class="shell"><geom type="capsule" material="shell" contype="2"/></default>
    </default>
  </default>
  <worldbody>
    <body name="body" childclass="arm">
      <geom size="0.13 0.008" pos="0.292 0 -0.092"/>
      <geom size="0.055 0.1" pos="0.292 0 0.01" material="metal"/>
      <geom size="0.078 0.01" pos="0.292 0 0.11"/>
      <body name="arm_link_sh0" pos="0.292 0 0.188">
        <joint name="arm_sh0" axis="0 0 1" range="-2.618 3.1416" actuatorfrcrange="-90.9 90.9"/>
        <inertial pos="-0.01237 -0.00005 -0.02103" mass="2.3364" euler="0.0013 -0.1543 0.0066"
                  diaginertia="0.009014 0.005835 0.007787"/>
        <geom size="0.072 0.016" pos="0 0 -0.052" material="shell"/>
        <geom size="0.048" fromto="0 -0.075 0 0 -0.04 0"/>
        <geom size="0.048" fromto="0 0.04 0 0 0.075 0"/>
        <geom size="0.028" fromto="0 -0.079 0 0 0.079 0" material="metal"/>
        <body name="arm_link_sh1">
          <joint name="arm_sh1" axis="0 1 0" range="-3.1416 0.5236" actuatorfrcrange="-181.8 181.8"/>
          <inertial pos="0.00002 0 -0.00001" mass="0.2596" euler="0.0099 -0.5123 0.0022"
                    diaginertia="0.0002029 0.0001708 0.0002038"/>
          <geom size="0.043" fromto="0 -0.038 0 0 0.038 0" material="shell"/>
          <geom class="shell" size="0.035" fromto="0.03 0 0 0.3 0 0"/>
          <body name="arm_link_el0" pos="0.3385 0 0">
            <joint name="arm_el0" axis="0 1 0" range="0 3.1416" actuatorfrcrange="-90.9 90.9"/>
            <inertial pos="0.05537 0.00024 0.04827" mass="0.725" euler="-0.0042 -0.6136 -0.0005"
                      diaginertia="0.0008215 0.002005 0.001972"/>
            <geom size="0.043" fromto="0 -0.045 0 0 0.045 0"/>
            <geom size="0.022" fromto="0 -0.049 0 0 0.049 0" material="metal"/>
            <geom type="capsule" size="0.032" fromto="0 0 0 0.06 0 0.075"/>
            <geom class="shell" size="0.036" fromto="0.06 0 0.075 0.17 0 0.075"/>
            <body name="arm_link_el1" pos="0.4033 0 0.075">
              <joint name="arm_el1" axis="1 0 0" range="-2.7925 2.7925" actuatorfrcrange="-30.3 30.3"/>
              <inertial pos="-0.12578 -0.01368 0.0001" mass="0.725" euler="-0.1503 -0.0008 0.0037"
                        diaginertia="0.0006255 0.004402 0.004516"/>
              <geom size="0.037" fromto="-0.225 0 0 -0.2 0 0"/>
              <geom class="shell" size="0.03" fromto="-0.2 0 0 -0.04 0 0"/>
              <body name="arm_link_wr0">
                <joint name="arm_wr0" axis="0 1 0" range="-1.8326 1.8326" actuatorfrcrange="-30.3 30.3"/>
                <inertial pos="0.00821 -0.01205 0.00003" mass="0.98" euler="-0.4952 0.0034 0.02"
                          diaginertia="0.0009851 0.0008916 0.001235"/>
                <geom size="0.036" fromto="0 -0.04 0 0 0.04 0" contype="2"/>
                <geom size="0.018" fromto="0 -0.044 0 0 0.044 0" material="metal"/>
                <geom size="0.028" fromto="0 0 0 0.06 0 0"/>
                <body name="arm_link_wr1">
                  <joint name="arm_wr1" axis="1 0 0" range="-2.8798 2.8798" actuatorfrcrange="-30.3 30.3"/>
                  <inertial pos="0.12517 0.0001 -0.014" mass="0.785" euler="0.0064 0.2929 -0.0228"
                            diaginertia="0.0007674 0.001763 0.001682"/>
                  <geom size="0.033" fromto="0.055 0 0 0.065 0 0" material="metal"/>
                  <geom size="0.036" fromto="0.065 0 0 0.12 0 0" material="shell" contype="2"/>
                  <geom type="box" size="0.038 0.02 0.007" pos="0.155 0 -0.014"/>
                  <body name="arm_link_fngr" pos="0.11745 0 0.01482">
                    <joint name="arm_f1x" axis="0 1 0" range="-1.57 0" actuatorfrcrange="-15.32 15.32"/>
                    <inertial pos="0.04788 -0.00021 -0.01629" mass="0.2" euler="0.0003 0.3752 -0.0041"
                              diaginertia="0.000144 0.0003007 0.0003913"/>
                    <geom type="box" size="0.038 0.02 0.007" pos="0.038 0 -0.002"/>
                  </body>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
  <keyframe><key qpos="0 -1.291028 2.171938 0 0.689886 0 -0.02"/></keyframe>
</mujoco>
