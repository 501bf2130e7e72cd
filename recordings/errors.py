"""The project's errors, kept in the lowest layer so that every layer can raise them."""

from collections.abc import Iterable


class StudioError(Exception):
    """An error whose message names the cause and the remedy, fit to show to a user."""


class BadInput(StudioError):
    """The request or its files are wrong. The command line exits with 2."""


class Fault(StudioError):
    """Something went wrong on the way. The command line exits with 1."""


class StorageFault(Fault):
    """A file could not be written."""

    @classmethod
    def writing(cls, target: object, error: OSError) -> "StorageFault":
        return cls(
            f"Cannot write to {target}: {error.strerror or error}. "
            "Free some space or choose another folder; earlier files are unharmed."
        )


def unknown(what: str, name: str, valid: Iterable[str]) -> BadInput:
    return BadInput(f"Unknown {what} '{name}'. Choose from: {', '.join(valid) or '(none)'}.")
