"""A vehicle's figures for `summary.json`."""

import numpy as np

from vdsim_ros import Simulation
from vdsim_ros.runs.summary import VehicleSummary


def test_the_figures_do_not_depend_on_how_many_rows_come_at_a_time():
    """Under ROS, wall time decides that."""
    simulation = Simulation("two_vehicle_race", level="K")
    name, car = next(iter(simulation.cars.items()))
    rows = np.concatenate([piece[name] for piece in simulation.record(5)])

    def figures(pieces):
        summary = VehicleSummary(car.spec, car.signals, simulation.scene.clock.rate)
        for piece in np.array_split(rows, pieces):
            summary.add(piece)
        return summary.figures()

    assert all(figures(pieces) == figures(1) for pieces in (2, 7, 100))
