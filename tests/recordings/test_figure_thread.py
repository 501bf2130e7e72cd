import threading

import numpy as np
import psutil

from recordings.exporters.png import plot_run
from recordings.run import TIME, Run, RunInfo


def test_plots_from_many_threads_leave_no_more_fonts_open_than_one():
    run = Run.from_table(RunInfo(), [TIME], np.arange(3.0)[:, None])
    all_drawn, pictures = threading.Barrier(3), []

    def draw():
        pictures.append(plot_run(run, "A run"))
        all_drawn.wait(60)  # A thread that had ended would leave its identity to the next.

    def fonts():
        return sum(each.path.endswith(".ttf") for each in psutil.Process().open_files())

    first, before = plot_run(run, "A run"), fonts()
    threads = [threading.Thread(target=draw) for _ in range(all_drawn.parties)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert pictures == [first] * 3
    assert fonts() == before
