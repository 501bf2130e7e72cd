import studio


def test_a_run_is_listed_with_its_scene(launch):
    studio.run_trial("pendulum", duration=0.1)
    user = launch()
    runs = user.window.panels.runs.list
    user.until(runs.topLevelItemCount)
    assert runs.topLevelItem(0).text(1) == "pendulum · excite"
