"""A scene in a package of its own, made with the public API alone."""

import studio

MODEL = """<mujoco><option timestep="0.005"><flag contact="disable"/></option>
  <visual><headlight ambient=".5 .5 .5"/></visual>
  <worldbody><geom type="capsule" fromto="-1.5 0 0 1.5 0 0" size=".015" rgba=".5 .55 .6 1"/>
    <body><joint name="rail" type="slide" axis="1 0 0" range="-1.4 1.4"/>
      <geom type="box" size=".12 .06 .05" mass="1" rgba=".2 .55 1 1"/>
      <body pos="0 -.08 0"><joint name="pole" axis="0 1 0"/>
        <geom type="capsule" fromto="0 0 0 0 0 {length}" size=".02" mass=".1" rgba="1 .6 .2 1"/>
      </body></body></worldbody>
  <actuator><position name="rail" joint="rail" kp="100" kv="10"/></actuator></mujoco>"""


class Balance(studio.Controller):
    """Moves the cart under the pole. You steer where it comes to rest."""

    driven = True
    gain = studio.Parameter(0.4, "How far it moves for a lean.", unit="m/rad", range=(0, 1))

    def act(self, state, teleop):
        (place, lean), (speed, turn) = state.position, state.velocity
        error = place - teleop["place"]
        return [place + self.gain * (lean + 0.2 * turn) + 0.03 * error + 0.145 * speed]


class Upright(studio.Rules):
    name = "upright"

    def score(self, run):
        upright = abs(run["state/position"][:, 1]) < 0.3
        share = float(upright.mean()) if run.rows else 0.0
        term = studio.Term("upright", "Time upright", "%", 100 * share, 1 - share)
        return studio.Score(self.name, share == 1, share, (term,))


class CartPole(studio.Scene):
    """Keep a pole upright on a cart."""

    name, title = "cart-pole", "Cart and pole"
    controllers = {"balance": Balance}
    rules = [Upright()]
    axes = [studio.Axis("place", "Left and right", ("A", "Left"), ("D", "Right"), "leftx")]
    cameras = [studio.Camera("Front", (0, 0, 0.3), 2.6)]
    robot = studio.Robot(
        "cart-pole",
        joints=(studio.Joint("rail", "m"), studio.Joint("pole")),
        actuators=(studio.Actuator("rail", "position", (-2, 2)),),
        tick=0.01,
    )
    length = studio.Parameter(0.6, "Of the pole.", unit="m", range=(0.2, 1), applies="rebuild")

    def mjcf(self):
        return MODEL.format(length=self.length)

    def reset(self, model, data, random):
        data.joint("pole").qpos[0] = random.uniform(-0.1, 0.1)
