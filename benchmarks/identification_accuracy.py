"""Errors and the coverage of the intervals, beside the talk's. An argument sets the seeds."""

import sys
import tempfile

import numpy as np

import studio
from studio.identification.setup import REGRESSORS
from studio.identification.study import Request, Study

# The best Euclidean errors in L. Kozlov's talk, whose noise is not known.
CASES = (("panda", "nominal", 0.049), ("panda", "harsh", 0.049), ("quadrotor", "nominal", 0.007))


def measure(scene: str, noise: str, seeds: int, folder: str) -> None:
    errors: dict[str, list[float]] = {regressor: [] for regressor in REGRESSORS}
    held: dict[str, list[np.ndarray]] = {regressor: [] for regressor in REGRESSORS}
    for seed in range(seeds):
        run = studio.run_trial(scene, "excite", settings={"noise": noise}, seed=seed, out=folder)
        for regressor in REGRESSORS:
            study = Study(Request([run.file], regressor=regressor))
            assert study.truth is not None
            misses, intervals = np.abs(study.fit.values - study.truth), study.uncertainty.intervals
            errors[regressor].append(study.distances(study.fit.values)[0])
            held[regressor].append(np.where(np.isnan(intervals), np.nan, misses <= intervals))
        run.file.unlink()
    for regressor in REGRESSORS:
        hits = np.ma.masked_invalid(held[regressor])
        shares = hits.mean(axis=0)
        coverage = "no intervals are claimed"
        if hits.count():
            coverage = (
                f"{hits.mean():.1%} of {hits.count()} intervals hold the truth "
                f"({shares.min():.0%} to {shares.max():.0%} by parameter)"
            )
        first = f"{np.median(errors[regressor][:8]):.4f}"
        print(f"  {regressor:21} {first}, worst {max(errors[regressor]):.4f}; {coverage}")


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 8
    with tempfile.TemporaryDirectory() as scratch:
        for name, level, best in CASES:
            print(f"{name}, {level} noise: median error of the first 8 seeds, against {best}")
            measure(name, level, count, scratch)
