"""Rules for scenes whose task is to follow a reference."""

from dataclasses import dataclass

from recordings.run import Run
from recordings.score import Score, Term
from studio.contracts.rules import Rules
from studio.series import rms

SETTLING = 3.0  # Seconds at the start that are not scored.


@dataclass(frozen=True)
class TrackingRules(Rules):
    """Scores 1 / (1 + error / tolerance), for the RMS of the signal `tracking_error`.

    A run succeeds if it is completed within the tolerance.

    Attributes:
        finals: Signals whose last value is reported too, at no cost, with their labels.
    """

    name: str
    tolerance: float
    unit: str
    finals: tuple[tuple[str, str], ...] = ()

    def score(self, run: Run) -> Score:
        finals = tuple(
            Term(name, label, "", float(run[path][-1, 0]) if path in run and run.rows else None)
            for name, label in self.finals
            for path in [f"signals/{name}"]
        )
        error, note = None, "Its controller publishes no tracking_error."
        if "signals/tracking_error" in run:
            errors = run["signals/tracking_error"][run["time"] >= SETTLING]
            error = rms(errors) if len(errors) else None
            note = f"It ended within the first {SETTLING:g} s, which are not scored."
        if error is None:
            missing = Term("tracking_error", "Tracking error", self.unit, None)
            return Score(self.name, None, None, (missing, *finals), note)
        total = 1 / (1 + error / self.tolerance)
        term = Term("tracking_error", "Tracking error", self.unit, error, 1 - total)
        close = error <= self.tolerance
        note = "" if close else f"The error is above {self.tolerance:g} {self.unit}."
        return Score(self.name, close and run.outcome == "completed", total, (term, *finals), note)


Tracking = TrackingRules
"""For plug-ins that import it by this name, which is also that of the NMPC's problem."""
