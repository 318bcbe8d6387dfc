"""The storyboard's states, transitions, triggers and variables, as the standard has them."""

import pytest

from support import xosc
from support.approx import approx
from support.stories import (
    TICK,
    act,
    car,
    declared,
    does,
    event,
    first_time,
    group,
    mark,
    play,
    start,
)
from support.traffic import at
from support.xosc import all_of, change, condition, lane, of, speed, state, tag, time, variable
from vdsim_ros.errors import InputError

CAR = car("a", lane(-2, 20), 10)
WAVES = car("w", lane(-1, 0), None, xosc.speed_profile(*[(2, 1), (0, 1)] * 3))
IS_FAST = of("w", "Speed", rule="greaterThan", value=0.99)
"""This holds for `WAVES` from 0.5 s to 1.5 s, from 2.5 s to 3.5 s, and from 4.5 s to 5.5 s."""


def fired(seconds, *parts, **keys):
    sim = start(*parts, **keys)
    sim.advance(seconds)
    return sim.fired


@pytest.mark.parametrize(
    ("when", "expected"),
    [
        (None, 0),
        (time(0), 0),
        (time(0, "greaterThan"), TICK),
        (time(0.29), 0.29),
        (time(0.29, "greaterThan"), 0.3),
        (time(0.29, "equalTo"), 0.29),
        (time(0.295, "equalTo"), 0.3),
        (time(0, "notEqualTo"), TICK),
        (time(0, "lessThan"), None),
        (condition(time(1, "lessThan"), "falling"), 1),
        (condition(time(1, "lessOrEqual"), "falling"), 1 + TICK),
        (condition(time(1, "lessThan"), "rising"), None),
        (condition(time(0), delay=1.25), 1.25),
        (all_of(1, 2), 2),
        (all_of(2) + all_of(1), 1),
        (all_of(2, time(1, "lessThan")) + all_of(3), 3),
        (all_of(2, IS_FAST), 2.5),
        (all_of(1, condition(IS_FAST, "rising")), 2.5),
        (all_of(1, condition(IS_FAST, "rising", 0.7)), 1.2),
        (all_of(1.8, condition(IS_FAST, delay=0.4)), 1.8),
        (all_of(2, condition(IS_FAST, delay=0.4)), 2.9),
    ],
    ids=lambda each: "" if isinstance(each, str) else None,
)
def test_a_trigger_holds_when_all_conditions_of_any_group_do(when, expected):
    assert first_time(when, WAVES, seconds=3.1) == (expected and approx(expected))


@pytest.mark.parametrize(
    ("edge", "delay", "times"),
    [
        ("rising", 0, (0.5, 2.5, 4.5)),
        ("falling", 0, (1.51, 3.51, 5.51)),
        ("risingOrFalling", 0, (0.5, 1.51, 2.5, 3.51)),
        ("rising", 0.3, (0.8, 2.8, 4.8)),
        ("none", 0, (0.5, 0.51, 0.52, 0.53)),
    ],
)
def test_an_event_fires_at_each_edge_until_its_count_is_used_up(edge, delay, times):
    assert fired(6, WAVES, mark("it", condition(IS_FAST, edge, delay), 4))["it"] == approx(times)


def test_a_delay_remembers_an_edge_that_is_long_past():
    assert first_time(condition(IS_FAST, "rising", 3.2), WAVES) == approx(3.7)


def test_an_events_trigger_is_not_judged_before_its_act_starts():
    marks = mark("level", 1), mark("edge", condition(IS_FAST, "rising"))
    found = fired(3, WAVES, act(*marks, when=1.2))
    assert (found["level"], found["edge"]) == (approx((1.2,)), approx((2.5,)))


LEVELS = {
    "action": "do0",
    "event": "do",
    "maneuver": "do_group_maneuver",
    "maneuverGroup": "do_group",
    "act": "act",
}
STATES = "standbyState", "runningState", "completeState"
TRANSITIONS = "startTransition", "endTransition", "stopTransition", "skipTransition"


def history(kind, name, *parts):
    """Return the time at which each state or transition of an element has first come about."""
    marks = (mark(each, state(kind, name, each)) for each in (*STATES, *TRANSITIONS))
    found = fired(5, *parts, *marks)
    return {each: found[each][0] for each in (*STATES, *TRANSITIONS) if each in found}


@pytest.mark.parametrize("kind", LEVELS)
@pytest.mark.parametrize(("until", "last"), [(None, "endTransition"), (3, "stopTransition")])
def test_each_element_runs_until_all_within_it_end_or_its_act_is_stopped(kind, until, last):
    own = act(does("a", speed(0, time=2), when=2), when=1, until=until)
    began, ended = 2 if kind in ("action", "event") else 1, until or 4
    expected = {
        "runningState": began,
        "startTransition": began,
        "completeState": ended,
        last: ended,
    }
    waits = {"act": {"standbyState": 0}, "event": {"standbyState": 1}}.get(kind, {})
    assert history(kind, LEVELS[kind], CAR, own) == approx(expected | waits)


def test_a_story_is_complete_when_its_acts_are():
    own = act(does("a", speed(0, time=1)), when=1), act(mark("m", 3), name="second")
    sim = start(CAR, *own, stop=state("story", "story", "completeState"))
    sim.advance(9)
    assert (sim.over, sim.time) == (True, approx(3, abs=TICK + 1e-9))


def test_an_event_ends_with_the_last_of_its_actions_and_of_its_actors():
    both = does("a b", speed(20, rate=5), xosc.lane_change(-3, time=1), when=1)
    found = history("event", "do", CAR, car("b", lane(-1, 90), 5), both)
    assert found["endTransition"] == approx(4)


def test_an_action_without_motion_takes_its_own_time():
    assert history("event", "do", CAR, does("a", xosc.light(1.5), when=1))["endTransition"] == 2.5


def test_an_acts_stop_trigger_leaves_the_speed_and_the_offset_that_were_reached():
    changes = does("a", speed(20, time=4), xosc.lane_change(-1, time=4), when=1)
    logs = play(4, CAR, act(changes, does("a", speed(0), when=3, name="late"), until=2))
    assert (logs["a"]["speed"][-1], logs["a"]["y"][-1]) == approx((12.5, -5.25 + 3.5 / 4))
    assert logs["fired"]["late"] == ()


def test_an_act_that_is_stopped_before_its_start_never_runs():
    assert fired(3, CAR, act(does("a", speed(0)), when=2, until=1))["do"] == ()


@pytest.mark.parametrize(
    ("priority", "second", "last_speed", "transition"),
    [
        ("parallel", 2, 14, "endTransition"),
        ("override", 2, 12, "stopTransition"),
        ("overwrite", 2, 12, "stopTransition"),
        ("skip", 3, 14, "endTransition"),
    ],
)
def test_a_priority_decides_between_the_events_of_a_maneuver(
    priority, second, last_speed, transition
):
    first = event("first", speed(14, time=2), when=1)
    events = group("a", first, event("second", xosc.lane_offset(1), when=2, priority=priority))
    skip = mark("skipped", state("event", "second", "skipTransition"))
    logs = play(4, CAR, events, mark("over", state("event", "first", transition)), skip)
    assert logs["fired"]["second"] == approx((second,), abs=TICK + 1e-9)
    assert (logs["a"]["speed"][-1], logs["a"]["y"][-1]) == approx((last_speed, -4.25))
    assert ("over" in logs["fired"], "skipped" in logs["fired"]) == (True, priority == "skip")


@pytest.mark.parametrize("priority", ["override", "skip"])
def test_a_priority_does_not_reach_into_another_maneuver(priority):
    other = does("a", xosc.lane_offset(1), when=2, name="second", priority=priority)
    logs = play(4, CAR, does("a", speed(14, time=2), when=1), other)
    assert (logs["a"]["speed"][-1], *logs["fired"]["second"]) == approx((14, 2))


TIMED = xosc.follow(xosc.polyline((30, -5.25), (60, -5.25), times=(0, 3)), "relative")
UNTIMED = xosc.follow(xosc.polyline((30, -5.25), (60, -5.25)))


@pytest.mark.parametrize(
    ("first", "second", "stops"),
    [
        (speed(16, time=3), speed(5), True),
        (speed(16, time=3), xosc.speed_profile((5, 1)), True),
        (speed(16, time=3), TIMED, True),
        (speed(16, time=3), UNTIMED, False),
        (speed(16, time=3), xosc.lane_change(-1, time=1), False),
        (xosc.lane_change(-1, time=3), xosc.lane_offset(0), True),
        (xosc.lane_change(-1, time=3), UNTIMED, True),
        (xosc.lane_change(-1, time=3), speed(12), False),
        (TIMED, speed(5), True),
        (UNTIMED, xosc.lane_change(-1, time=1), True),
        (UNTIMED, speed(12), False),
    ],
    ids=lambda each: "" if isinstance(each, str) else None,
)
def test_an_action_stops_an_earlier_one_in_the_same_domain(first, second, stops):
    events = does("a", first, when=1), does("a", second, when=2, name="second")
    found = history("action", "do0", CAR, *events)
    assert (found.get("stopTransition"), "endTransition" in found) == (
        (approx(2), False) if stops else (None, True)
    )


def test_a_new_change_of_speed_goes_on_from_the_speed_that_the_old_one_has_reached():
    own = car("a", lane(-1, 0), None, speed(20, time=4))
    log = play(5, own, does("a", speed(0, rate=5), when=2))["a"]
    assert [at(log, "speed", each) for each in (2, 3, 5)] == approx([10, 5, 0])


def test_overriding_an_action_for_one_of_its_actors_stops_it_for_all():
    events = does("a b", speed(20, time=2), when=1), does("a", speed(0), when=2, name="second")
    assert play(4, CAR, car("b", lane(-1, 0), 10), *events)["b"]["speed"][-1] == approx(15)


def test_an_event_that_starts_again_overrides_the_action_that_overrode_it():
    again = does("a", speed(20, rate=2), when=1, count=2)
    logs = play(4, CAR, again, does("a", speed(0, rate=2), when=2, name="second"))
    assert logs["fired"]["do"] == approx((1, 2), abs=TICK + 1e-9)
    assert logs["a"]["speed"][-1] == approx(16, abs=4 * TICK + 1e-9)


def test_an_event_starts_again_only_after_it_has_ended():
    logs = play(5, CAR, does("a", speed(2, of="a", time=1), when=0.5, count=3))
    assert logs["fired"]["do"] == approx((0.5, 1.5, 2.5), abs=2 * TICK + 1e-9)
    assert logs["a"]["speed"][-1] == approx(16)


def test_a_maneuver_group_runs_all_its_events_anew_at_each_execution():
    up = event("up", speed(1, of="a"), when=condition(IS_FAST, "rising"))
    down = event("down", when=condition(IS_FAST, "falling"))
    done = mark("done", state("maneuverGroup", "twice", "completeState"))
    found = fired(6, CAR, WAVES, group("a", up, down, name="twice", count=2), done)
    assert [*found["up"], *found["down"], *found["done"]] == approx([0.5, 2.5, 1.51, 3.51, 3.51])


def test_the_entity_that_triggers_an_act_can_be_its_actor():
    stop = group("", event("do", speed(0)), triggering=True)
    logs = play(2, CAR, WAVES, act(stop, when=of("a", "TraveledDistance", value=9.99)))
    assert (logs["a"]["x"][-1], at(logs["w"], "speed", 1.5)) == approx((30, 1))


def test_a_selection_stands_for_each_of_its_members():
    members = tag("Members", tag("ByType", objectType="vehicle"))
    halt = does("all", speed(0), when=of("all", "TraveledDistance", value=9.99, every=True))
    logs = play(3, CAR, car("b", lane(-1, 0), 5), tag("EntitySelection", members, name="all"), halt)
    assert (logs["a"]["x"][-1], logs["b"]["x"][-1]) == approx((40, 10))


def twins(reference):
    acts = (act(does("a", when=when), name=name) for name, when in (("one", 1), ("two", 2)))
    return first_time(state("event", reference, "startTransition"), CAR, *acts)


def test_an_outer_name_tells_elements_of_one_name_apart():
    assert (twins("one::do"), twins("two::do")) == approx((1, 2))
    with pytest.raises(InputError, match=r"test.xosc:\d+: .*several elements are named 'do'"):
        twins("do")


@pytest.mark.parametrize("kind", ["Variable", "Parameter"])
@pytest.mark.parametrize(
    ("first", "action", "rule", "value"),
    [
        (False, (True,), "equalTo", True),
        ("red", ("green",), "equalTo", "green"),
        ("red", ("green",), "notEqualTo", "red"),
        (1, (7,), "greaterThan", 6),
        (0.1, (0.2, "AddValue"), "equalTo", 0.3),
        (4, (-2, "MultiplyByValue"), "equalTo", -8),
        (10.0, (9.5,), "lessThan", 10),
    ],
)
def test_a_condition_sees_a_value_once_an_action_has_changed_it(first, action, rule, value, kind):
    parts = declared(kind, v=first), CAR, does("", change("v", *action, kind=kind), when=1)
    assert first_time(variable("v", value, rule, kind), *parts, seconds=2) == approx(1)


def test_events_that_start_each_other_do_so_once_each_time():
    ping = mark(
        "ping", all_of(time(1, "equalTo")) + all_of(state("event", "pong", "endTransition")), 9
    )
    pong = mark("pong", condition(state("event", "ping", "endTransition"), delay=0.5), 9)
    found = fired(2.2, CAR, ping, pong)
    assert [*found["ping"], *found["pong"]] == approx([1, 1.5, 2, 1.5, 2], abs=2 * TICK + 1e-9)


@pytest.mark.parametrize("edge", ["none", "rising"])
@pytest.mark.parametrize("times", [(1, 2), (1, 1.02)])
def test_each_transition_starts_a_waiting_event_once(edge, times):
    source = mark("source", "".join(all_of(time(each, "equalTo")) for each in times), 9)
    echo = mark("echo", condition(state("event", "source", "startTransition"), edge), 9)
    assert fired(3, CAR, source, echo)["echo"] == approx(times)


def test_a_variable_counts_from_the_value_that_init_gives_it():
    count = does("", change("n", 1, "AddValue"), when=condition(IS_FAST, "rising"), count=9)
    parts = declared("Variable", n=0), change("n", 10), WAVES, count
    assert first_time(variable("n", 13), *parts) == approx(4.5)


def test_a_parameters_reference_keeps_the_value_that_it_was_declared_with():
    events = does("", change("v", 20, kind="Parameter")), does("a", speed("$v"), when=1, name="go")
    assert play(2, declared("Parameter", v=5.0), CAR, *events)["a"]["speed"][-1] == 5


@pytest.mark.parametrize(
    ("stop", "end"),
    [(0, 0), (time(0, "greaterThan"), TICK), (condition(IS_FAST, "falling", 1), 2.51)],
    ids=["at once", "first tick", "delayed"],
)
def test_the_stop_trigger_ends_the_run(stop, end):
    sim = start(WAVES, stop=stop)
    sim.advance(9)
    assert (sim.over, sim.time) == (True, approx(end))


def test_the_run_goes_on_after_its_stories_are_complete():
    sim = start(CAR, does("a", speed(5)), stop=None)
    sim.advance(3)
    assert (sim.over, sim.state("a")["x"]) == (False, approx(35))
