"""Change lanes at 25 m/s with an LQR that is designed on `Simulation.linearize`.

Run it with `python examples/lqr_steering.py [LEVEL]`. The exit status is 0 if the car has followed
the path and has settled in the new lane. `docs/study/linear.md` explains the model.
"""

import sys

import numpy as np
from scipy.linalg import solve_discrete_are

from vdsim_ros import Simulation

SPEED, LANE_WIDTH = 25.0, 3.5  # m/s and m
PERIOD, CHANGE_TIME, DURATION = 0.02, 4.0, 7.0  # s
# By Bryson's rule, each weight is the inverse square of a deviation that is acceptable.
ACCEPTABLE = {"lateral_offset": 0.1, "heading": 0.02}  # m and rad
ACCEPTABLE_STEER = 0.02  # rad
MOST_ERROR, MOST_FINAL_ERROR = 0.15, 0.01  # m


def wanted_path(time: float) -> dict[str, float]:
    """Return the states that follow a lane change with one sine wave of lateral acceleration."""
    phase = 2 * np.pi * min(time / CHANGE_TIME, 1.0)
    heading = LANE_WIDTH / CHANGE_TIME / SPEED * (1 - np.cos(phase))
    return {
        "lateral_offset": LANE_WIDTH * (phase - np.sin(phase)) / (2 * np.pi),
        "heading": heading,
        "yaw_rate": 2 * np.pi * LANE_WIDTH / CHANGE_TIME**2 / SPEED * np.sin(phase),
    }


def main(level: str = "L3") -> int:
    sim = Simulation("single_vehicle", level=level, settings={"start.speed": SPEED})
    sim.command("ego", speed=SPEED)
    sim.advance(3.0)

    # The simulator's speed controller holds vx, so the steering's model may take it as constant.
    full = sim.linearize("ego", inputs=["steer"], outputs=["lateral_offset"])
    lateral = ("lateral_offset", "heading", "vy", "yaw_rate", "steer_actuator")
    kept = [name for name in lateral if name in full.states]
    model = full.reduced(kept, hold=["vx"]).discrete(PERIOD)

    a, b = model.A, model.B
    q = np.diag([ACCEPTABLE.get(name, np.inf) ** -2 for name in model.states])
    r = np.array([[ACCEPTABLE_STEER**-2]])
    cost = solve_discrete_are(a, b, q, r)
    gain = np.linalg.solve(r + b.T @ cost @ b, b.T @ cost @ a)

    errors = []
    for time in np.arange(0.0, DURATION, PERIOD):
        path = wanted_path(time)
        error = model.state(sim) - model.x0 - [path.get(name, 0.0) for name in model.states]
        errors.append(abs(error[0]))
        sim.command("ego", steer=(model.u0 - gain @ error)[0])
        sim.advance(PERIOD)

    passed = max(errors) < MOST_ERROR and errors[-1] < MOST_FINAL_ERROR
    print(f"{len(full.states)} states reduced to {len(model.states)}: {', '.join(model.states)}")
    print(f"ended at y = {sim.state('ego')['y']:.3f} m; the greatest error was {max(errors):.3f} m")
    print("passed" if passed else "failed")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
