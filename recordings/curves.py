"""What plots in the window and in exported figures have in common."""

import numpy as np

from recordings.run import Array

_TITLES = {"action/sent": "Command", "action/requested": "Requested command"}


def title(path: str) -> str:
    group, _, name = path.partition("/")
    prefix = "" if group in ("state", "signals") else f"{group} "
    return _TITLES.get(path, (prefix + name).replace("_", " ").capitalize())


def envelope(time: Array, values: Array, buckets: int) -> tuple[Array, Array]:
    """Each bucket's least and greatest value, so that thinning a curve hides no spike."""
    size = len(time) // buckets
    if size < 3:
        return time, values
    # Buckets are tied to the clock, or a scrolling curve would shimmer.
    step = (time[-1] - time[0]) / (len(time) - 1) or 1.0
    starts = np.arange(-round(time[0] / step) % size, len(time), size)
    extremes = np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)
    return np.repeat(time[starts], 2), np.stack(extremes, axis=1).reshape(-1, values.shape[1])
