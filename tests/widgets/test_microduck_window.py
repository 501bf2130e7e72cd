from studio.contracts.spec import TrialSpec


def test_holding_w_walks_and_letting_go_stands(launch):
    user = launch(TrialSpec("microduck"))
    user.click(user.window.display.viewport)
    user.xdotool("keydown", "w")
    try:
        user.until(lambda: user.live("sim/qpos") > 0.4)
        assert user.live("signals/forward_speed") > 0.2
    finally:
        user.xdotool("keyup", "w")
    user.pass_time(2)
    assert abs(user.live("signals/forward_speed", 1)) < 0.03 and user.live("sim/qpos", 2) > 0.1
