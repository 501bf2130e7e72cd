import pytest

from tests.soak import watch


@pytest.mark.full
def test_a_short_walk_over_the_windows_actions(home):
    home.mkdir()
    assert watch.life(home, "ci", seconds=240, actions=40) == []


def test_steady_growth_is_reported_and_a_cache_filling_is_not():
    def walk(megabytes):
        return [dict.fromkeys(watch.GROWTH_ALLOWED, 9) | {"window MB": each} for each in megabytes]

    assert not list(watch.grown(walk(min(step, 300) for step in range(800))))
    assert "window MB" in next(watch.grown(walk(range(800))))


def test_a_run_that_began_and_left_no_file_is_reported(tmp_path):
    assert "was lost" in next(watch.lost(tmp_path, {tmp_path / "runs" / "gone.journal"}))
