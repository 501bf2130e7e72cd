"""How results are worded, the same in the window and on the command line."""

import math

from recordings.run import Outcome
from recordings.score import Score


def number(value: float | None, decimals: int | None = None) -> str:
    """With `decimals`, or else to three or four figures."""
    if value is None or math.isnan(value):
        return "n/a"
    if math.isinf(value):
        return "∞"
    if abs(value) >= 1e6 or (decimals is None and 0 < abs(value) < 1e-3):
        return f"{value:.2e}"
    if decimals is None:
        decimals = 3 if abs(value) < 1 else 2 if abs(value) < 100 else 1
    return f"{value:.{decimals}f}"


def verdict(outcome: Outcome, score: Score | None) -> str:
    if outcome != "completed":
        return outcome
    if score is None or score.success is None:
        return "unscored"
    return "success" if score.success else "failed"
