"""When commands take over the ego from its built-in driver, and give it back."""

import numpy as np
import pytest

from support import xosc
from support.approx import approx
from support.stories import (
    CROSSING,
    TICK,
    car,
    does,
    end_of,
    line_of,
    pose,
    posed,
    start,
)
from support.traffic import at, drive
from support.xosc import activate, lane, lane_change, speed

EGO = car("Ego", lane(-2, 20), 15)


def commanded(seconds, *parts, level="K", **keys):
    """Return the log of an ego that is told to steer left and to slow down at each tick."""
    sim, rows = start(EGO, *parts, level=level, **keys), []
    for _ in range(round(seconds / TICK)):
        sim.command("Ego", steer=0.01, speed=5)
        sim.advance(TICK)
        rows.append(sim.state("Ego"))
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}, sim.fired


def takeovers(log):
    """Return the starts of the ticks at which the ego began to steer and to brake."""
    changes = abs(log["steer"]) > 1e-5, log["brake"] > 1e-5
    return tuple(round(log["t"][each][0] - TICK, 6) if each.any() else None for each in changes)


BOTH = activate(lateral=True, longitudinal=True)


@pytest.mark.parametrize(
    ("events", "control", "expected"),
    [
        ({}, "both", (0, 0)),
        ({}, "lateral", (0, None)),
        ({}, "longitudinal", (None, 0)),
        ({0: BOTH}, "both", (0, 0)),
        ({9: BOTH}, "both", (None, None)),
        # The command at 0.3 s arrives before that tick's events act, so the next one takes over.
        ({0.3: BOTH}, "both", (0.31, 0.31)),
        ({0.3: BOTH}, "longitudinal", (None, 0.31)),
        ({0.3: activate(lateral=True)}, "both", (0.31, None)),
        ({0.3: activate(lateral=False, longitudinal=True)}, "both", (None, 0.31)),
        ({0.2: activate(lateral=True), 0.4: activate(longitudinal=True)}, "both", (0.21, 0.41)),
    ],
)
def test_commands_take_over_each_domain_once_the_controller_is_active(events, control, expected):
    parts = (does("Ego", each, when=time, name=f"at{time}") for time, each in events.items())
    log, fired = commanded(0.6, *parts, keys={"control": control})
    assert takeovers(log) == expected
    first = min((each for each in expected if each is not None), default=None)
    assert fired.get("commands take over Ego") == (None if first is None else approx((first,)))


def test_a_controller_that_init_activates_takes_over_with_its_first_command():
    sim = start(car("Ego", lane(-2, 20), 15, BOTH), level="K")
    sim.advance(1)
    assert sim.state("Ego")["vx"] == approx(15, abs=0.05)
    sim.command("Ego", speed=10)
    sim.advance(4)
    assert (sim.state("Ego")["vx"], sim.state("Ego")["y"]) == approx((10, -5.25), abs=0.05)


def test_a_command_from_before_the_activation_does_not_take_over():
    sim = start(EGO, does("Ego", BOTH, when=0.5), level="K")
    sim.command("Ego", steer=0.1, brake=1)
    sim.advance(2)
    assert pose(sim.state("Ego")) == approx(posed(50, -5.25, 0), abs=0.05)


@pytest.mark.parametrize("level", ["K", "L3"])
@pytest.mark.parametrize(
    "command",
    [{"steer": 0.3}, {"brake": 1}, {"throttle": 1}, {"speed": -3}, {"gear": -1}, {"gear": 0}],
)
def test_a_withheld_command_changes_nothing(command, level):
    parts = EGO, does("Ego", speed(18, time=1)), does("Ego", BOTH, when=9, name="late")
    quiet, told = (start(*parts, level=level) for _ in range(2))
    for _ in range(10):
        told.command("Ego", **command)
        told.advance(0.1)
    quiet.advance(1)
    assert told.state("Ego") == approx(quiet.state("Ego"), abs=1e-9, nan_ok=True)


def test_after_the_takeover_actions_in_that_domain_alone_are_left_out(caplog):
    sim = start(EGO, does("Ego", speed(25), lane_change(-1, "cubic", time=3), when=1), level="K")
    sim.command("Ego", speed=12)
    log = drive(sim, 6)["Ego"]
    assert (log["vx"].max(), log["vx"][-1], log["y"][-1]) == approx((15, 12, -1.75), abs=0.05)
    (warning,) = (each for each in caplog.messages if "commands have taken over Ego" in each)
    assert line_of("test.xosc", "<SpeedAction>") in warning


def test_a_takeover_stops_the_action_that_is_under_way():
    sim = start(EGO, does("Ego", speed(25, time=9)), end_of("do", "stopTransition"), level="K")
    sim.advance(1)
    sim.command("Ego", speed=12)
    sim.advance(3)
    assert (*sim.fired["end"], sim.state("Ego")["vx"]) == approx((1, 12), abs=0.05)


def test_a_route_still_changes_the_reference_path_after_the_takeover():
    left = does("Ego", xosc.acquire(lane(1, 100, road=3)), when=0.5)
    sim = start(car("Ego", lane(-1, 180), 10), left, road=CROSSING, level="K")
    sim.command("Ego", steer=0, speed=10)
    sim.advance(4)
    assert [sim.environment.road.lanes[i].road for i in sim.cars["Ego"].route] == ["0", "103", "3"]
    assert pose(sim.state("Ego")) == approx(posed(220, -1.75, 0), abs=0.1)


def test_after_a_deactivation_the_driver_holds_the_speed_and_takes_actions_again():
    off = does("Ego", activate(lateral=False, longitudinal=False), when=0.5, name="off")
    back = does("Ego", lane_change(-3, "cubic", time=2), speed(14, time=1), when=1.5, name="back")
    log, _ = commanded(5, does("Ego", BOTH), off, back)
    assert at(log, "vx", 0.5) < 14
    assert at(log, "vx", 1.5) == approx(at(log, "vx", 0.5), abs=0.2)
    assert (log["y"][-1], log["vx"][-1]) == approx((-8.75, 14), abs=0.1)


def test_commands_stay_in_charge_through_a_teleport():
    log, _ = commanded(3, does("Ego", xosc.teleport(lane(-3, 200)), when=0.2))
    assert (log["steer"][-1], log["vx"][-1]) == approx((0.01, 5), rel=0.05)
