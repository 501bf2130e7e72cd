"""A run's score under one set of rules."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Term:
    """One criterion. `value` is None where the run lacks the signal that it needs."""

    name: str
    label: str
    unit: str
    value: float | None
    cost: float | None = None
    """How much this criterion took off the total."""


@dataclass(frozen=True)
class Score:
    """`success` and `total` are None where the run cannot tell; `note` then says why."""

    rules: str
    success: bool | None
    total: float | None
    terms: tuple[Term, ...] = ()
    note: str = ""

    @property
    def metrics(self) -> dict[str, float | None]:
        return {term.name: term.value for term in self.terms}
