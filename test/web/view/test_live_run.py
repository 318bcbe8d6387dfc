"""The verdict and the report of a scene that is played, against those of `vdsim run`."""

import json
import tempfile
import time
from pathlib import Path

import pytest
import yaml

from support.example_scenarios import SCENARIOS
from vdsim_ros import Simulation
from vdsim_ros.errors import InputError
from vdsim_ros.web.player import Player
from vdsim_ros.web.view import live_run

EGO = {"name": "ego", "blueprint": "sedan", "driver": {"throttle": 1}}
SLOW, FAST = {"always": {"speed": {"max": 2}}}, {"eventually": {"speed": {"min": 1}}}
CALM = {"always": {"speed": {"max": 90}}}
UNDRIVEN = {"duration": 1, "fleet": [{"name": "ego", "blueprint": "sedan"}], "expect": [CALM]}
SCENES = {
    "passing": ({"duration": 2, "fleet": [EGO], "expect": [FAST, CALM]}, "passed"),
    "failing": ({"duration": 2, "fleet": [EGO], "expect": [FAST, SLOW]}, "failed"),
    "long ticks": ({"duration": 2.1, "rate": 5, "fleet": [EGO], "expect": [SLOW, CALM]}, "failed"),
    "never commanded": (UNDRIVEN, "failed"),
    "scenario": ({"scenario": str(SCENARIOS / "standing_car.xosc")}, "failed"),
}


@pytest.fixture(autouse=True)
def temporary(tmp_path, monkeypatch):
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def play(player, until=lambda: False, factor=30):
    player.factor, deadline = factor, time.monotonic() + 120
    player.play()
    while player.playing and not until():
        assert time.monotonic() < deadline
        time.sleep(0.01)
    player.pause()
    return player.verdict


@pytest.mark.parametrize("name", SCENES)
def test_the_verdict_is_that_of_vdsim_run_each_time_it_is_played(name, tmp_path, vdsim):
    scene, state = SCENES[name]
    (file := tmp_path / "scene.yaml").write_text(yaml.safe_dump(scene))
    vdsim("run", str(file), "-o", str(tmp_path / "run"))
    batch = json.loads((tmp_path / "run/summary.json").read_text())["verdict"]
    assert batch["passed"] == (state == "passed")
    for check in batch["checks"]:
        check["state"] = "passed" if check.pop("passed") else "failed"
    player = Player(Simulation(file))
    for _ in range(2):
        verdict = play(player)
        assert (verdict["state"], verdict["checks"]) == (state, batch["checks"])
        if name == "passing":
            assert player.report() == (tmp_path / "run/report.html").read_bytes()
    assert f"{state.capitalize()}: ".encode() in player.report()


def test_the_commands_of_an_earlier_run_do_not_count():
    player = Player(Simulation(UNDRIVEN))
    player.command("ego", {"throttle": [1.0]})
    assert [play(player)["state"] for _ in range(2)] == ["passed", "failed"]


def test_a_run_that_is_paused_or_reset_has_not_passed(temporary):
    player = Player(Simulation({"duration": 1e4, "fleet": [EGO], "expect": [FAST, CALM]}))
    assert not player.verdict["report"] and not list(temporary.iterdir())
    verdict = play(player, lambda: player.simulation.time > 2, factor=5)
    assert [each["state"] for each in (verdict, *verdict["checks"])] == [
        "pending",
        "passed",
        "pending",
    ]
    assert b"No verdict" in player.report() and b"Passed:" not in player.report()
    player.reset()
    assert {each["state"] for each in player.verdict["checks"]} == {"pending"}
    assert not list(temporary.iterdir())


def test_the_logs_of_an_endless_run_are_bounded_and_go_with_the_player(temporary, monkeypatch):
    monkeypatch.setattr(live_run, "MOST_LOGGED", 100_000)
    actor = {"name": "other", "start": {"y": 9, "speed": 3}}
    player = Player(Simulation({"fleet": [EGO], "actors": [actor], "expect": [SLOW]}))
    simulation = player.simulation
    assert play(player, lambda: simulation.time > 10)["state"] == "failed"
    assert sum(log.stat().st_size for log in Path(temporary).glob("*/*.csv")) <= 100_000
    assert b"too long for its logs" in player.report()
    del player
    assert not list(temporary.iterdir())


def test_an_expectation_of_an_unknown_signal_is_refused_before_play():
    with pytest.raises(InputError, match="sped"):
        Player(Simulation({"fleet": [EGO], "expect": [{"always": {"sped": {"max": 1}}}]}))
