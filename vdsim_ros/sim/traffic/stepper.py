"""The compiled call that moves the actors and writes the vehicles' safety signals."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.errors import InputError
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.output_records import Leg, Signals
from vdsim_ros.physics.sensing.objects import ID
from vdsim_ros.physics.sensing.shapes import SHAPE_COLUMNS
from vdsim_ros.physics.traffic.actor_state import ActorSignals
from vdsim_ros.physics.traffic.nearby import FIRST_SLOT
from vdsim_ros.physics.traffic.traffic_step import (
    ADVANCE_TRAFFIC,
    NEW_OBSTACLES,
    NEW_PLACES,
    VEHICLES_MEET,
)
from vdsim_ros.sim.environment.environment import Environment
from vdsim_ros.sim.environment.roads.lane_track import LaneTrack
from vdsim_ros.sim.environment.roads.network import NO_LINES
from vdsim_ros.sim.objects import bodies_of, vehicle_rows
from vdsim_ros.sim.traffic.actor_set import ActorSet
from vdsim_ros.sim.vehicle.car import Car

_NO_HISTORY = np.zeros((0, 0, ActorSignals.SIZE))


class TrafficLegs(NamedTuple):
    """What the traffic has done over some legs."""

    impacts: Doubles
    """For each vehicle and leg, this is the relative speed of a hit, or NaN without one."""
    history: Doubles
    """For each leg and actor, this has the actor's signals. It is empty unless it was asked for."""


def _index_for(count: int) -> NDArray[np.int64]:
    return np.zeros(FIRST_SLOT + 2 ** (2 * count).bit_length(), np.int64)


def _refuse_equal_ids(names: list[str], ids: Doubles) -> None:
    owners: dict[float, str] = {}
    for name, number in zip(names, ids.tolist(), strict=True):
        if owners.setdefault(number, name) != name:
            raise InputError(f"{owners[number]} and {name} would have the same id; rename one")


class TrafficStepper:
    """The traffic among a fixed list of vehicles and a fixed set of actors.

    The actors that are `watched` report their gap. `rows` is the object table as of the last call.
    """

    def __init__(
        self,
        environment: Environment,
        cars: Sequence[Car],
        actors: ActorSet,
        watched: Iterable[str],
    ) -> None:
        self.cars, self.present, self._states = cars, actors.present, actors.states
        self.width = max((len(car.signals) for car in cars), default=Signals.SIZE)
        """The number of columns that the vehicles' logs must have."""
        for name in (name for name in watched if name in actors):
            actors.state(name).reports_gap = 1
        routes: list[float] = []
        vehicles = []
        for car in cars:  # the columns are those that `traffic_step.py` names
            addresses = car.params.array.ctypes.data, car.memory.ctypes.data
            signals = car.safety.start, car.safety.stop - car.safety.start
            vehicles.append([*addresses, *signals, len(routes), len(car.route)])
            routes += (
                [*car.route, *car.track.left_behind] if isinstance(car.track, LaneTrack) else []
            )
        moving = np.vstack([vehicle_rows(cars, bodies_of(cars)), actors.table_rows()])
        _refuse_equal_ids([*(car.name for car in cars), *actors.names], moving[:, ID])
        self.rows = np.vstack([moving, environment.obstacles.rows])
        count, road, terrain = len(self.rows), environment.road, environment.terrain
        self._arrays = (
            road.params(environment.road_is_ground) if road else NO_LINES,
            *actors.pack_guides(routes),
            terrain.params,
            terrain.cells,
            self.rows,
            np.zeros(count * SHAPE_COLUMNS),
            _index_for(len(moving)),
            _index_for(count - len(moving)),
            np.zeros((count, 2), np.int64),
            np.zeros(count, np.int64),
            np.array(vehicles, np.int64).reshape(-1, 6),
            actors.states,
            np.zeros((len(actors.present), 3)),
        )
        self._flags = VEHICLES_MEET * environment.scene.traffic
        self._advance = ADVANCE_TRAFFIC.load()
        self.observe(NEW_OBSTACLES | NEW_PLACES)

    def serves(self, cars: Sequence[Car], actors: ActorSet) -> bool:
        """Tell whether it was made for these very vehicles and actors."""
        return (
            cars is self.cars and actors.present is self.present and actors.states is self._states
        )

    def present_logs(self) -> Doubles:
        """Return logs with one row for each vehicle, which has its present signals."""
        rows = [car.outputs[: self.width] for car in self.cars]
        return np.reshape(rows, (len(self.cars), 1, self.width))

    def observe(self, flags: int = NEW_PLACES) -> None:
        """Bring the table and the signals up to date, after a change that `follow` did not make."""
        count = len(self.cars)
        no_legs = (
            np.zeros((count, 0, Leg.SIZE)),
            np.zeros((count, 0, 3), np.int64),
            np.zeros((count, 0)),
        )
        self._advance(
            *self._arrays, self.present_logs(), *no_legs, _NO_HISTORY, 0.0, self._flags | flags
        )

    def follow(
        self, logs: Doubles, trails: Doubles, found: NDArray[np.int64], span: float, keep: bool
    ) -> TrafficLegs:
        """Move the actors through the legs that the vehicles have driven, each of `span` seconds.

        `logs` gets the safety signals, and `found` the actors that are hit. With `keep`, the result
        has the actors' history.
        """
        impacts, shape = (
            np.empty(trails.shape[:2]),
            (trails.shape[1], len(self.present), ActorSignals.SIZE),
        )
        history = np.empty(shape) if keep else _NO_HISTORY
        self._advance(*self._arrays, logs, trails, found, impacts, history, span, self._flags)
        return TrafficLegs(impacts, history)
