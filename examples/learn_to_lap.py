#!/usr/bin/env python3
"""Learn to lap the F1TENTH hall, by an evolution strategy on a linear policy. It needs only NumPy.

    python examples/learn_to_lap.py [state|lidar]

Each vehicle of one vector environment tries its own variation of the policy's weights. The next
generation is drawn around the best of them, which is the cross-entropy method.
"""

import sys
import time

import gymnasium
import numpy as np

POPULATION, ELITE, GENERATIONS = 256, 24, 30
TRIALS, SECONDS = 3, 8.0  # each variation drives so many episodes of this length
SECTORS = 12  # the policy sees the mean range in each of so many parts of a scan
MOTION = 4  # an observation's first values are the vehicle's own motion


def features(seen):
    """Return the policy's inputs for rows of observations. The last is a constant."""
    if seen.shape[1] > 100:
        ranges = seen[:, MOTION:].reshape(len(seen), SECTORS, -1).mean(axis=2)
        seen = np.column_stack([seen[:, :MOTION], np.log(10 * ranges + 0.01)])
    return np.column_stack([seen, np.ones(len(seen))])


def trial(envs, weights, seeds):
    """Drive one episode in each row with its own weights. Return its reward and its best lap."""
    seen, _ = envs.reset(seed=seeds)
    rewards, best_laps = np.zeros(envs.num_envs), np.full(envs.num_envs, np.inf)
    driving = np.ones(envs.num_envs, bool)
    while driving.any():
        actions = np.tanh(np.einsum("nij,nj->ni", weights, features(seen)))
        seen, reward, terminated, truncated, info = envs.step(actions)
        rewards += driving * reward
        lapped = driving & (info["laps"] > 0)
        best_laps[lapped] = np.minimum(best_laps, info["lap_time"])[lapped]
        driving &= ~(terminated | truncated)
    return rewards, best_laps


def make(count, observation, seconds):
    scan = {"type": "lidar", "beams": 108, "fov": 4.7, "noise": 0.01, "pose": {"x": 0.275}}
    return gymnasium.make_vec(
        "vdsim_ros:Track-v0",
        count,
        scene="f1tenth_gym",
        observation=observation,
        time_limit=seconds,
        settings={"sensors": [scan], "step": 0.005},
    )


def learn(observation, generations=GENERATIONS, population=POPULATION, seed=0):
    """Yield the policy's weights, at first and after each generation."""
    random, envs = np.random.default_rng(seed), make(population, observation, SECONDS)
    mean = np.zeros((2, features(envs.reset(seed=seed)[0]).shape[1]))
    spread = np.full_like(mean, 0.5)
    yield mean
    for generation in range(generations):
        weights = mean + spread * random.standard_normal((population, *mean.shape))
        # All have the same starts, so that luck does not decide between them.
        seeds = random.integers(2**31, size=TRIALS).tolist()
        rewards = sum(trial(envs, weights, [each] * population)[0] for each in seeds)
        elite = weights[np.argsort(rewards)[-ELITE * population // POPULATION :]]
        mean = elite.mean(axis=0)
        spread = elite.std(axis=0) + 0.05 * (1 - generation / generations)
        yield mean


def best_laps(observation, weights, starts=32):
    """Return a policy's best lap in 30 s from each of some new starts, or infinity for none."""
    envs = make(starts, observation, 30.0)
    return trial(envs, np.tile(weights, (starts, 1, 1)), 2**40)[1]


if __name__ == "__main__":
    observation, began = sys.argv[1] if sys.argv[1:] else "state", time.perf_counter()
    for generation, weights in enumerate(learn(observation)):
        if generation in (0, 2, 5) or generation % 10 == 0:
            laps = best_laps(observation, weights)
            done = laps[np.isfinite(laps)]
            median = f", median best lap {np.median(done):.2f} s" if len(done) else ""
            print(
                f"{time.perf_counter() - began:5.1f} s, generation {generation}: "
                f"a lap from {len(done)} of {len(laps)} starts{median}",
                flush=True,
            )
