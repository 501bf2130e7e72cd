"""The acrobot scene."""

from scenes.acrobot.controllers import AcrobotIlqrTvlqr, AcrobotOptimal
from scenes.pendubot import published
from scenes.pendubot.boards import ACROBOT_BOARDS
from scenes.pendubot.double_pendulum import DoublePendulum, limit_setting
from scenes.pendubot.manual import Manual
from scenes.pendubot.robustness import robustness_boards
from scenes.pendubot.rules import rules_of_boards
from studio.contracts.teleop import Axis


class Acrobot(DoublePendulum):
    """Swing a double pendulum up by its elbow, and keep the tip above the line."""

    name = "acrobot"
    title = "Acrobot"
    driven = 1
    boards = ACROBOT_BOARDS
    controllers = {"optimal": AcrobotOptimal, "ilqr-tvlqr": AcrobotIlqrTvlqr, "manual": Manual}
    rules = rules_of_boards(ACROBOT_BOARDS, published.ACROBOT)
    analyses = robustness_boards(controllers)
    axes = (Axis("elbow", "Elbow torque", ("A", "Left"), ("D", "Right"), "leftx"),)

    shoulder_limit = limit_setting("shoulder", driven=False)
    elbow_limit = limit_setting("elbow", driven=True)
