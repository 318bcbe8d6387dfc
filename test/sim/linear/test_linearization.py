"""Linear models against the simulator's own response, and against the textbook bicycle."""

import re
import runpy

import numpy as np
import pytest

from support.approx import approx
from support.driving import NO_LAG, NO_LOSSES, ROOT, TIRE_STACK, lone, recorded
from support.fmu import build_fmu
from vdsim_ros import InputError

PERIOD, SAMPLES = 0.02, 100
OUTPUTS = ["lateral_offset", "heading", "vx", "vy", "yaw_rate", "cg_ay", "cg_ax", "roll", "pitch"]
LATERAL = ["lateral_offset", "heading", "vy", "yaw_rate", "cg_ay"]
STEER_STEP, THROTTLE_STEP = np.array([5e-4, 0.0]), np.array([0.0, 5e-3])


def cruising(level="L2", steer=0.0, overrides=None, speed=20.0, **entry):
    sim = lone(level=level, overrides=overrides or {}, start={"speed": speed}, **entry)
    sim.command("ego", steer=steer, speed=speed)
    sim.advance(8)
    return sim


def simulated(sim, model, change):
    """Return the outputs after a step in the inputs, and put the simulation back."""
    saved, rows = sim.snapshot(), []
    sim.command("ego", **dict(zip(model.inputs, model.u0 + change, strict=True)))
    for _ in range(SAMPLES):
        sim.advance(PERIOD)
        values = sim.state("ego") | dict(zip(model.states, model.state(sim), strict=True))
        rows.append([values[name] for name in model.outputs])
    sim.restore(saved)
    return np.array(rows)


def predicted(model, change):
    sampled = model.discrete(PERIOD)
    x, rows = np.zeros(len(sampled.states)), []
    for _ in range(SAMPLES):
        x = sampled.drift + sampled.A @ x + sampled.B @ change
        rows.append(sampled.y0 + sampled.C @ x + sampled.D @ change)
    return np.array(rows)


def worst_error(sim, model, change, outputs):
    """Return the greatest error in any output's step response, as a share of that one's peak."""
    columns = [model.outputs.index(name) for name in outputs]
    real = (simulated(sim, model, change) - simulated(sim, model, 0 * change))[:, columns]
    linear = (predicted(model, change) - predicted(model, 0 * change))[:, columns]
    return (abs(linear - real).max(axis=0) / abs(real).max(axis=0)).max()


def check_both_steps(sim):
    model = sim.linearize("ego", outputs=OUTPUTS)
    assert worst_error(sim, model, STEER_STEP * abs(20 / model.y0[2]) ** 0.5, LATERAL) < 0.02
    assert worst_error(sim, model, THROTTLE_STEP, ["vx", "cg_ax"]) < 0.02
    return model


@pytest.mark.parametrize("steer", [0.0, 0.03], ids=["straight", "turn"])
@pytest.mark.parametrize("level", ["L1", "L2", "L3"])
def test_the_step_response_is_the_simulators(level, steer):
    sim = cruising(level, steer)
    model = sim.linearize("ego", outputs=OUTPUTS)
    # On a straight, steering moves the speed, and the throttle the yaw, by next to nothing.
    of_steer = LATERAL + ["vx", "cg_ax"] * (steer > 0) + ["roll"] * (level == "L3")
    of_throttle = ["vx", "cg_ax"] + LATERAL * (steer > 0) + ["pitch"] * (level == "L3")
    assert worst_error(sim, model, STEER_STEP, of_steer) < 0.02
    assert worst_error(sim, model, THROTTLE_STEP, of_throttle) < 0.02


def test_with_symmetric_dampers_roll_and_pitch_follow_either_input():
    dampers = {"suspension.damping_compression": 2500, "suspension.damping_rebound": 2500}
    sim = cruising("L3", 0.03, dampers)
    model = sim.linearize("ego", outputs=OUTPUTS)
    assert not any("Dampers" in note for note in model.notes)
    assert worst_error(sim, model, STEER_STEP, OUTPUTS) < 0.02
    assert worst_error(sim, model, THROTTLE_STEP, OUTPUTS) < 0.02


@pytest.mark.parametrize("level", ["L1", "L3"])
@pytest.mark.parametrize("tire", TIRE_STACK.values(), ids=TIRE_STACK)
def test_every_tire(level, tire):
    check_both_steps(cruising(level, 0.02, tire))


CASES = {
    "L4": {"level": "L4"},
    "L5": {"level": "L5"},
    "slow": {"speed": 4.0, "steer": 0.2},
    "reverse": {"speed": -4.0, "steer": 0.1},
    "assists-and-compliance": {"blueprint": "road_car"},
    "no-lag": {"overrides": NO_LAG},
    "dead-time": {"overrides": {"steering.delay": 0.05, "drivetrain.delay": 0.04}},
    "locked": {"overrides": {"drivetrain.differential": "locked"}},
    "limited-slip": {"overrides": {"drivetrain.differential": "lsd"}},
    "electric": {"parts": {"drivetrain": "drivetrain.electric"}},
    "toe": {"level": "L1", "overrides": {"suspension.toe": 0.005}},
    # At 3 m/s, the step would take its throttle across the kink at which engine braking ends.
    "small": {"blueprint": "f1tenth", "speed": 5.0, "steer": 0.03},
    "turn-slip": {"overrides": {"tire.turn_slip.enabled": True}},
    "temperature": {"overrides": {"tire.temperature.enabled": True}},
    "hill": {
        "level": "L3",
        "steer": 0.0,
        "scene": {"terrain": {"type": "inclined", "grade": 0.05}},
    },
}


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_other_vehicles_and_motions(case):
    check_both_steps(cruising(**{"steer": 0.02} | case))


def test_the_kinematic_level_has_the_gains_of_its_geometry():
    model = cruising("K", 0.1, NO_LAG, speed=5.0).linearize("ego", "steer", "yaw_rate")
    assert model.states == ("lateral_offset", "heading", "vx")
    assert model.D[0, 0] == approx(model.x0[2] / (2.7 * np.cos(0.1) ** 2), rel=1e-5)
    assert model.A[1, 0] == approx(-model.x0[2] * (np.tan(0.1) / 2.7) ** 2, rel=1e-3)


@pytest.mark.parametrize("speed", [10.0, 30.0])
def test_level_1_is_the_textbook_bicycle(speed):
    mass, inertia, a, b, front, rear = 1500, 2550, 1.1, 1.6, 90e3, 110e3
    tires = {"tire.backend": "linear", "tire.pneumatic_trail": 0}
    tires |= {
        "tire_front.cornering_stiffness": front / 2,
        "tire_rear.cornering_stiffness": rear / 2,
    }
    sim = cruising(
        "L1", 0.0, tires | NO_LOSSES | NO_LAG | {"suspension.camber": 0, "suspension.toe": 0}, speed
    )
    model = sim.linearize("ego", "steer", "yaw_rate").reduced(["vy", "yaw_rate"])
    moment = b * rear - a * front
    textbook = [
        [-(front + rear) / (mass * speed), moment / (mass * speed) - speed],
        [moment / (inertia * speed), -(a * a * front + b * b * rear) / (inertia * speed)],
    ]
    poles = np.sort_complex(np.linalg.eigvals(model.A))
    assert poles == pytest.approx(np.sort_complex(np.linalg.eigvals(textbook)), rel=1e-3)
    understeer = mass * moment / ((a + b) * front * rear)
    gain = model.D - model.C @ np.linalg.solve(model.A, model.B)
    assert gain[0, 0] == approx(speed / (a + b + understeer * speed**2), rel=1e-3)


def test_a_reduced_model_keeps_the_wheels_inertia():
    sim = cruising("L3")
    model = sim.linearize("ego", "throttle", "vx").reduced(
        ["vx", "throttle_actuator"], hold=["lateral_offset", "heading"]
    )
    assert worst_error(sim, model, np.array([5e-3]), ["vx"]) < 0.01


def test_the_drift_predicts_a_motion_that_is_not_steady():
    sim = cruising("L2", 0.01)
    sim.command("ego", throttle=0.0, brake=0.05)
    sim.advance(0.5)
    model = sim.linearize("ego", ["throttle", "brake"], ["vx"])
    real, linear = simulated(sim, model, np.zeros(2)), predicted(model, np.zeros(2))
    assert linear[-1] - model.y0 == approx(real[-1] - model.y0, rel=0.01)
    assert model.drift[model.states.index("vx")] < -0.5


def test_a_released_pedal_has_the_gain_of_pressing_it():
    sim = cruising()
    sim.command("ego", throttle=0.0)
    sim.advance(1.5)
    model = sim.linearize("ego", ["throttle", "brake"], ["vx"])
    assert "The brake is at its limit, so the model holds above 0." in model.notes
    for change in 2e-3 * np.eye(2):
        assert worst_error(sim, model, change, ["vx"]) < 0.02


def test_backlash_counts_as_taken_up():
    sim = cruising("L2", 0.02, {"steering.backlash": 0.004})
    assert "The steering's backlash counts as taken up." in check_both_steps(sim).notes


def test_a_scripted_driver_is_taken_out_of_the_loop():
    scripted = lone(level="L2", start={"speed": 20}, driver={"speed": 20, "steer": 0.02})
    scripted.advance(8)
    model, commanded = scripted.linearize("ego"), cruising("L2", 0.02).linearize("ego")
    for change in (STEER_STEP, THROTTLE_STEP):
        assert predicted(model, change) == pytest.approx(predicted(commanded, change), abs=1e-5)


def test_the_model_is_the_same_far_from_the_origin():
    sim = lone(level="L3", start={"speed": 20, "x": 9e4, "y": -8e4, "yaw": 3.1})
    sim.command("ego", steer=0.02, speed=20)
    sim.advance(8)
    far, near = sim.linearize("ego"), cruising("L3", 0.02).linearize("ego")
    assert predicted(far, STEER_STEP) == pytest.approx(predicted(near, STEER_STEP), abs=1e-5)


def test_the_past_commands_of_a_dead_time_are_read_from_the_simulation():
    sim = cruising(overrides={"steering.delay": 0.05})
    model = sim.linearize("ego", "steer")
    sampled = model.discrete(PERIOD)
    for steer in (0.001, 0.002, 0.003):
        sim.command("ego", steer=steer)
        sim.advance(PERIOD)
    assert model.delays == approx([0.05])
    assert sampled.states[-3:] == ("steer[-1]", "steer[-2]", "steer[-3]")
    assert sampled.state(sim)[-3:].tolist() == [0.003, 0.002, 0.001]


@pytest.mark.parametrize("level", ["K", "L2", "L3"])
def test_the_run_goes_on_with_the_same_bits(level):
    sim, untouched = (cruising(level, 0.02, blueprint="road_car") for _ in range(2))
    sim.linearize("ego").state(sim)
    assert sim.car("ego").memory.tobytes() == untouched.car("ego").memory.tobytes()
    after, expected = recorded(sim, 1), recorded(untouched, 1)
    assert all(after[name].tobytes() == expected[name].tobytes() for name in expected)


def refuses(sim, message):
    with pytest.raises(InputError, match=f"ego cannot be linearized: .*{message}"):
        sim.linearize("ego")


def test_a_pedal_that_is_no_input_may_be_on_its_way():
    sim = lone(level="L3", start={"speed": 15})
    sim.command("ego", acceleration=-2)
    sim.advance(1)
    model = sim.linearize("ego")
    assert model.drift[model.states.index("vx")] == approx(-2, rel=0.05)


def advance_until(sim, condition):
    while not condition(sim.state("ego")):
        assert sim.time < 20
        sim.advance(0.01)
    return sim


def test_an_airborne_car_is_refused():
    ramp = {"terrain": {"type": "ramp"}}
    sim = lone(ramp, level="L3", start={"speed": 18}, driver={"speed": 18})
    loads = ("fz_fl", "fz_fr", "fz_rl", "fz_rr")
    refuses(advance_until(sim, lambda state: not any(state[each] for each in loads)), "is airborne")


def test_a_spinning_standing_or_halted_car_is_refused():
    sim = lone(level="L2")
    refuses(sim, "slower than 0.5 m/s")
    sim.teleport("ego", 0, 0, speed=15, vy=-6, yaw_rate=1.5)
    refuses(sim, "spinning or sliding")
    sim.teleport("ego", 0, 0, speed=20)
    sim.command("ego", brake=1)
    sim.advance(0.5)
    refuses(sim, "a wheel is spinning or locking")
    sim.car("ego").crash()
    refuses(sim, "halted")


def test_a_shift_an_acting_assist_and_a_fault_are_refused():
    sim = lone(level="L2", start={"speed": 8}, driver={"throttle": 0.6})
    gear = sim.state("ego")["gear"]
    refuses(advance_until(sim, lambda state: state["gear"] != gear), "shifting gear")
    sim = lone(None, "road_car", start={"speed": 25}, driver={"brake": 1})
    refuses(advance_until(sim, lambda state: state["abs_active"]), "ABS")
    sim = cruising()
    sim.do("ego", fault={"actuator": "steering", "offset_deg": 0.5})
    sim.advance(0.1)
    refuses(sim, "has a fault")


def test_what_is_not_supported_is_refused():
    refuses(lone(None, "skid_robot"), "skid steer")
    refuses(lone(None, "f1tenth_gym"), "F1TENTH gym")
    refuses(lone(overrides=build_fmu()), "FMU tire")
    refuses(lone({"terrain": {"roughness": "C"}}, start={"speed": 10}), "rough")


def test_bad_arguments_are_refused():
    sim = cruising("L1", 0.02)
    model = sim.linearize("ego")
    calls = {
        "unknown input 'stear'": lambda: sim.linearize("ego", ["stear"]),
        "unknown output 'gear'": lambda: sim.linearize("ego", outputs=["gear"]),
        "each only once": lambda: sim.linearize("ego", ["steer", "steer"]),
        "one output or more": lambda: sim.linearize("ego", outputs=[]),
        "period of more than 0": lambda: model.discrete(float("nan")),
        "discrete already": lambda: model.discrete(0.1).reduced(),
        "do not settle quickly": lambda: model.reduced(["lateral_offset", "heading", "yaw_rate"]),
        "the model is of L1": lambda: model.state(lone(level="L3")),
    }
    for message, call in calls.items():
        with pytest.raises(InputError, match=message):
            call()


@pytest.mark.parametrize("level", ["K", "L1", "L3"])
def test_the_example_changes_lanes(level, capsys):
    assert runpy.run_path(str(ROOT / "examples/lqr_steering.py"))["main"](level) == 0
    printed = capsys.readouterr().out
    assert printed.endswith("passed\n")
    assert float(re.search(r"y = (\S+)", printed)[1]) == approx(3.5, abs=0.02)
