"""The pendubot scene."""

from scenes.pendubot import learned
from scenes.pendubot.boards import PENDUBOT_BOARDS, TICK
from scenes.pendubot.double_pendulum import DoublePendulum
from scenes.pendubot.energy import EnergyShaping
from scenes.pendubot.ilqr_tvlqr import IlqrTvlqr
from scenes.pendubot.manual import Manual
from scenes.pendubot.optimal import Optimal
from scenes.pendubot.robustness import robustness_boards
from scenes.pendubot.rules import PENDUBOT_RULES
from studio.contracts.teleop import Axis

__all__ = ["TICK", "Pendubot"]


class Pendubot(DoublePendulum):
    """Swing a double pendulum up by its shoulder, and keep the tip above the line."""

    name = "pendubot"
    title = "Pendubot"
    driven = 0
    boards = PENDUBOT_BOARDS
    controllers = {
        "optimal": Optimal,
        "ilqr-tvlqr": IlqrTvlqr,
        **learned.CONTROLLERS,
        "energy": EnergyShaping,
        "manual": Manual,
    }
    trainings = learned.TRAININGS
    rules = PENDUBOT_RULES
    analyses = robustness_boards(controllers)
    axes = (Axis("shoulder", "Shoulder torque", ("A", "Left"), ("D", "Right"), "leftx"),)
