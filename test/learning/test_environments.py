"""The Gymnasium environments, against Gymnasium's own checker and vectorizer, and geometry."""

import math
import runpy
import subprocess
import sys
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode

from support.driving import ROOT
from vdsim_ros import InputError, Simulation

ID, RADIUS = "vdsim_ros:Track-v0", 20.0
STRAIGHT_ON = np.array([0.0, 1.0])


def on_line(points, blueprint="sedan", **entry):
    np.savetxt("line.csv", points, delimiter=",", header="x_m,y_m,w_tr_right_m,w_tr_left_m")
    return {"fleet": [{"name": "ego", "blueprint": blueprint, "track": "line.csv", **entry}]}


def circle(**entry):
    angles = np.linspace(0, math.tau, 200, endpoint=False)
    widths = np.tile([3, 4], (200, 1))
    return on_line(np.c_[RADIUS * np.cos(angles), RADIUS * np.sin(angles), widths], **entry)


def episode(env, policy):
    seen, _ = env.reset(seed=0)
    total, terminated, truncated = 0.0, False, False
    while not (terminated or truncated):
        seen, reward, terminated, truncated, info = env.step(policy(seen))
        total += reward
    return total, terminated, info


@pytest.mark.parametrize("observation", ["state", "lidar"])
def test_gymnasiums_checker_passes_without_a_warning(observation):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        keywords = {"observation": observation, "randomize": {"chassis.mass": (3, 4)}}
        env = gymnasium.make(ID, scene="f1tenth_gym", **keywords)
        check_env(env.unwrapped)
        env.reset(seed=0)
        assert env.step(env.action_space.sample())[0] in env.observation_space


@pytest.mark.parametrize(
    "imports",
    [
        "import gymnasium",
        "import vdsim_ros; assert 'gymnasium' not in sys.modules; import gymnasium",
    ],
)
def test_the_id_is_known_whichever_is_imported_first(imports):
    code = f"import sys; {imports}; print(gymnasium.envs.registration._find_spec({ID!r}).id)"
    assert subprocess.check_output([sys.executable, "-W", "error", "-c", code]) == b"Track-v0\n"


@pytest.mark.parametrize("mode", AutoresetMode)
def test_the_vector_environment_equals_gymnasiums_own_over_single_ones(mode):
    keywords = {"observation": "lidar", "time_limit": 1.0}
    keywords["randomize"] = {"mu": (0.7, 1), "chassis.mass": (3, 4)}
    native = gymnasium.make_vec(ID, 3, autoreset_mode=mode, **keywords)
    theirs = gymnasium.make_vec(ID, 3, "sync", {"autoreset_mode": mode}, **keywords)
    assert data_equivalence(native.reset(seed=4), theirs.reset(seed=4), exact=True)
    endings = np.zeros(2)
    for actions in np.random.default_rng(0).uniform([-1, -0.5], 1, (70, 3, 2)):
        result = native.step(actions)
        expected = theirs.step(actions)
        finals = [each[4].pop("final_obs", []) for each in (result, expected)]
        assert all(np.array_equal(a, b) for a, b in zip(*finals, strict=True))
        assert data_equivalence(result, expected, exact=True)
        endings += np.sum(result[2:4], axis=1)
        if mode == AutoresetMode.DISABLED and (ended := result[2] | result[3]).any():
            with pytest.raises(ResetNeeded, match="reset_mask"):
                native.step(actions)
            resets = [each.reset(options={"reset_mask": ended}) for each in (native, theirs)]
            assert data_equivalence(*resets, exact=True)
    assert endings.all()


def test_the_state_on_a_circle_is_its_geometry():
    env = gymnasium.make(ID, scene=circle(), max_speed=10)
    wheelbase = env.unwrapped.task.batch.vehicles[0].parts.chassis.wheelbase
    bearings = 15 * np.arange(1, 9) / 8 / (2 * RADIUS)  # a chord's angle to the tangent
    for seed in range(3):
        expected = [0] * 6 + [*bearings, 4 / wheelbase, 3 / wheelbase]
        assert env.reset(seed=seed)[0] == pytest.approx(expected, abs=2e-3)


def test_a_lap_of_a_circle_takes_its_length_over_the_speed():
    written = circle(level="K", start={"speed": 10})
    env = gymnasium.make(ID, scene=written, max_speed=10, laps=2)
    parts = env.unwrapped.task.batch.vehicles[0].parts
    steer = math.atan(parts.chassis.wheelbase / RADIUS) / parts.steering.max_angle
    total, terminated, info = episode(env, lambda _: np.array([steer, 1]))
    assert (terminated, info["laps"]) == (False, 2)
    assert info["lap_time"] == pytest.approx(math.tau * RADIUS / 10, abs=0.01)
    assert total == pytest.approx(info["progress"] / 10)


def test_what_ends_an_episode(caplog):
    def ending(**keywords):
        total, terminated, info = episode(gymnasium.make(ID, **keywords), lambda _: STRAIGHT_ON)
        causes = [name for name in ("collision", "off_track", "halted") if info[name]]
        penalty = info["progress"] / keywords["max_speed"] - total
        return terminated, causes, round(penalty, 9), info["laps"]

    assert ending(max_speed=5) == (True, ["collision"], 1, 0)
    assert ending(max_speed=5, time_limit=0.1) == (False, [], 0, 0)
    assert ending(max_speed=5, scene=circle(track_walls=False)) == (True, ["off_track"], 1, 0)
    straight = on_line([[x, 0, 3, 3] for x in range(0, 60, 2)])
    assert ending(max_speed=20, scene=straight) == (True, [], 0, 1)
    assert " hit " not in caplog.text


def test_skid_steer_takes_a_yaw_rate():
    env = gymnasium.make(ID, scene=circle(blueprint="skid_robot"), max_speed=1, period=2)
    env.reset(seed=0)
    sim = Simulation(circle(blueprint="skid_robot"))
    sim.command("ego", yaw_rate=0.4, speed=0.5)
    sim.advance(2)
    expected = sim.state("ego")["yaw_rate"]
    assert env.step(np.array([0.2, 0]))[0][2] == pytest.approx(expected, rel=1e-3) != 0


def test_each_episode_draws_its_start_and_its_values():
    envs = gymnasium.make_vec(ID, 20, randomize={"chassis.mass": (3, 5)})
    envs.reset(seed=0)
    masses = [each.parts.chassis.mass for each in envs.task.batch.vehicles]
    assert 3 <= min(masses) < 3.5 and 4.5 < max(masses) <= 5 and len(set(masses)) == 20
    assert np.ptp(envs.task.batch.stations) > 0.7 * envs.task.track.length


def test_one_reward_function_serves_both_environments():
    def reward(step):
        return step.signals["t"] - 2 * step.before["t"] + step.actions[:, 1]

    env, envs = gymnasium.make(ID, reward=reward), gymnasium.make_vec(ID, 2, reward=reward)
    env.reset(), envs.reset()
    assert env.step(np.array([0, 7]))[1] == pytest.approx(1.05)
    assert envs.step([[0, 0], [0, -1]])[1] == pytest.approx([0.05, -0.95])


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"scene": "single_vehicle"}, "has no `track`"),
        ({"settings": {"map": str(ROOT / "config/maps/office.yaml")}}, "has no `track`"),
        ({"settings": {"sensors": []}, "observation": "lidar"}, "has no 2D lidar"),
        ({"observation": "lidr"}, "did you mean 'lidar'"),
        ({"vehicle": "ego_racecat"}, "did you mean 'ego_racecar'"),
        ({"max_speed": math.nan}, "max_speed: expected"),
        ({"laps": 0}, "laps: expected"),
        ({"randomize": {"chassis.mass": 3}}, r"expected \(least, greatest\)"),
        ({"randomize": {"chassis.mass": (-1, 3)}}, "randomize: .*mass"),
    ],
)
def test_a_wrong_environment_is_refused(keywords, message):
    with pytest.raises(InputError, match=message):
        gymnasium.make(ID, **keywords)


def test_wrong_actions_and_rewards_are_refused():
    env, envs = gymnasium.make(ID), gymnasium.make_vec(ID, 2, reward=lambda step: 1.0)
    with pytest.raises(ResetNeeded):
        envs.step(np.zeros((2, 2)))
    env.reset(), envs.reset()
    for call, message in [
        (lambda: env.step(np.array([0, math.nan])), r"NaN or infinity at \[1\]"),
        (lambda: env.step(np.zeros(3)), r"expected the shape \(2,\)"),
        (lambda: env.reset(options={"along": 3}), "unknown option"),
        (lambda: envs.step(np.zeros(2)), r"expected the shape \(2, 2\)"),
        (lambda: envs.step("left"), "an array of numbers"),
        (lambda: envs.reset(seed=[1]), "one for each of 2"),
        (lambda: envs.step(np.zeros((2, 2))), "reward: expected a number for each vehicle"),
    ]:
        with pytest.raises(InputError, match=message):
            call()
    assert env.step(STRAIGHT_ON)[4]["time"] == pytest.approx(0.05)


def test_the_example_learns_to_lap():
    example = runpy.run_path(str(ROOT / "examples/learn_to_lap.py"))
    first, *_, last = example["learn"]("state", generations=6, population=96)
    assert np.isinf(example["best_laps"]("state", first, 8)).all()
    assert np.isfinite(example["best_laps"]("state", last, 8)).sum() >= 6
