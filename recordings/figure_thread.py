"""The one thread on which Matplotlib draws.

It is not safe across threads, and it keeps font files open for every thread that has drawn.
"""

import functools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

_THREAD = ThreadPoolExecutor(1, "figures")


def on_figure_thread(draw: Callable[P, T]) -> Callable[P, T]:
    """The caller waits for its turn and its result. One such function must not call another."""

    @functools.wraps(draw)
    def wait_for_drawing(*arguments: P.args, **named: P.kwargs) -> T:
        return _THREAD.submit(draw, *arguments, **named).result()

    return wait_for_drawing
