"""Finding and reporting what vehicles hit. A collision exerts no force."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.output_records import Leg, LegPose, Signals
from vdsim_ros.physics.sensing.collisions import (
    AFRESH,
    CONES_HIT,
    EDGE,
    FLEET_HITS,
    HIT_OBSTACLES,
    HIT_VEHICLES,
    SEARCH_COLUMNS,
    VEHICLE,
    WHAT,
    search_row,
)
from vdsim_ros.physics.state import CRASHED, HIT_STEP
from vdsim_ros.sim.driving_logs import COLLISION_LOG
from vdsim_ros.sim.environment.environment import Environment
from vdsim_ros.sim.environment.obstacles import NO_SHAPES
from vdsim_ros.sim.environment.scenery.walls import STOREY_STEP, SceneryWalls
from vdsim_ros.sim.objects import bodies_of
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.sim.vehicle.packing.timing import controls_per_tick
from vdsim_ros.sim.vehicle.signals import offset_of

Found: TypeAlias = NDArray[np.int64]
"""For each vehicle and leg, this has the columns that `physics/sensing/collisions.py` names."""

_OBSTACLE_NAMES = ("nothing", "a cone", "a box", "the map", "the track's edge")
_COLLISION, _CONES_HIT = offset_of("body.collision"), offset_of("body.cones_hit")
_TIME = offset_of("body.t")
_END_TIME, _STRUCK, _HALTED = (Leg.FIELDS[name][1] for name in ("t", "struck", "halted"))
_END_Z = Leg.FIELDS["end"][1] + LegPose.FIELDS["z"][1]
_MOST_LOGGED, _MOST_KEPT = 10, 1000


@dataclass(frozen=True)
class Hit:
    """The beginning of a collision, with the time and the place at the end of that leg."""

    vehicle: str
    what: str
    t: float
    x: float
    y: float
    speed: float | None = None
    """The speed in m/s relative to what it hit. It is known in a scene with safety signals."""

    @property
    def text(self) -> str:
        impact = "" if self.speed is None else f", with an impact speed of {self.speed:.2f} m/s"
        return f"hit {self.what} at t = {self.t:g} s, at ({self.x:.2f}, {self.y:.2f}){impact}"


class Hits(list[Hit]):
    """A run's collisions. The first few are also logged, but not again if the list is emptied."""

    _count = 0
    wanted = True
    """If this is false, there is no `room` for any."""

    @property
    def room(self) -> int:
        """The number of further hits that would be kept or logged."""
        return max(_MOST_KEPT - len(self), _MOST_LOGGED - self._count, 0) * self.wanted

    def add(self, hit: Hit) -> None:
        """Keep a hit, unless there are too many, and log it if it is among the first."""
        self._count += 1
        if self._count <= _MOST_LOGGED:
            rest = "; further collisions are only in the signals" * (self._count == _MOST_LOGGED)
            COLLISION_LOG.warning("%s %s%s", hit.vehicle, hit.text, rest)
        if len(self) < _MOST_KEPT:
            self.append(hit)


def _colliding(trails: Doubles, found: Found) -> NDArray[np.bool_]:
    """Return the signal `collision` by vehicle and leg."""
    by_ground, stopped = trails[..., _STRUCK] > 0, trails[..., _HALTED] == CRASHED
    colliding: NDArray[np.bool_] = (found[..., WHAT] > 0) | by_ground | stopped
    return colliding


def _standing_trails(logs: Doubles) -> Doubles:
    """Return trails in which each leg begins and ends at the pose of one row of signals."""
    trails = np.zeros((*logs.shape[:2], Leg.SIZE))
    trails[..., _END_TIME], trails[..., _STRUCK] = logs[..., _TIME], logs[..., _COLLISION]
    for end in ("start", "end"):
        for name, (_, offset) in LegPose.FIELDS.items():
            trails[..., Leg.FIELDS[end][1] + offset] = logs[..., offset_of(f"body.{name}")]
    return trails


def _by_storey(walls: SceneryWalls, heights: Doubles) -> Iterator[tuple[slice, Doubles]]:
    """Yield the runs of legs that end at about the same height, and the walls for each run."""
    if not (walls.cut.has_storeys and len(heights)):
        yield slice(None), walls.at(0.0)
        return
    changes = np.flatnonzero(np.diff(np.round(heights / STOREY_STEP))) + 1
    for first, last in pairwise([0, *changes.tolist(), len(heights)]):
        yield slice(first, last), walls.at(heights[first])


class Collisions:
    """The collision search for a fixed list of vehicles. It adds what it finds to `hits`.

    A tick is divided into `legs_per_tick` legs, and each is searched as a steady motion. With
    `always`, that is done even where there is nothing to hit but the ground. A trail is the `Leg`
    records of one vehicle. `with_traffic` says that the traffic's own search adds the actors.
    """

    def __init__(
        self,
        cars: list[Car],
        environment: Environment,
        hits: Hits,
        always: bool = False,
        with_traffic: bool = False,
    ) -> None:
        self.cars, self._obstacles, self._hits = cars, environment.obstacles, hits
        self.bodies = bodies_of(cars)
        """The vehicles' sizes, as in the object table."""
        self._table = np.zeros((len(cars), SEARCH_COLUMNS), np.int64)
        self._among_scenery: dict[int, Car] = {}  # their walls depend on the storey
        for index, car in enumerate(cars):
            self._enter(index, car)
        self._uses_table = bool(self._table.any())
        self._between_vehicles = environment.scene.traffic and len(cars) > 1
        self._reactive = np.flatnonzero([car.spec.rig.on_collision != "report" for car in cars])
        reactions = [cars[index].spec.rig.on_collision for index in self._reactive]
        self._ending = np.array([reaction == "end" for reaction in reactions], bool)
        self.may_react = bool(len(self._reactive))
        """Whether a collision can stop a vehicle or end the run."""
        self.of_vehicles = (
            bool(self._uses_table or self._among_scenery or (always and cars))
            or self._between_vehicles
            or self.may_react
        )
        """Whether there is anything to search for, actors apart."""
        self.possible = self.of_vehicles or with_traffic
        """Whether there is anything to search for."""
        self.need_every_tick = self.possible
        too_long = self.possible and environment.clock.has_long_ticks
        self.legs_per_tick = (
            controls_per_tick(environment.clock) if too_long or self.may_react else 1
        )
        self._bounds = np.empty((len(cars), 5))
        self.collided = np.zeros(len(cars), bool)
        """Which vehicles have had a collision since the reader last cleared this."""
        self.recall()

    def _enter(self, index: int, car: Car) -> None:
        """Have `search` look for the obstacles and walls that this vehicle can hit, if any."""
        if not (self._obstacles.exist or car.walls is not NO_SHAPES):
            return
        if car.scenery_walls:
            self._among_scenery[index] = car
        else:
            stops = car.spec.rig.on_collision != "report"
            self._table[index] = search_row(car.walls, car.touched, stops)

    def replace(self, index: int, car: Car) -> None:
        """Put in a vehicle's place one that has the same rig and track, but other parts."""
        self.cars[index], self.bodies[index] = car, bodies_of([car])[0]
        self._table[index] = 0
        self._among_scenery.pop(index, None)
        self._enter(index, car)
        self._uses_table |= bool(self._table[index].any())

    def recall(self) -> None:
        """Take the overlaps that the vehicles' signals show already as known, not as new hits."""
        self._overlapping = np.array([car.outputs[_COLLISION] > 0 for car in self.cars], bool)
        self._in_tick = np.zeros(len(self.cars), bool)

    def load(self) -> None:
        """Compile now what `search` will need."""
        self.search(np.zeros((len(self.cars), 0, Leg.SIZE)))

    def search(self, trails: Doubles) -> Found:
        """Return what each vehicle hits on each leg of its trail, and count its cones."""
        found, obstacles = np.zeros((*trails.shape[:2], 3), np.int64), self._obstacles
        if self._uses_table:
            fleet = self._table, self.bodies, trails, found
            FLEET_HITS.load()(obstacles.params, obstacles.clearance, *fleet)
        for index, car in self._among_scenery.items():
            stops = car.spec.rig.on_collision != "report"
            assert car.scenery_walls
            for legs, walls in _by_storey(car.scenery_walls, trails[index, :, _END_Z]):
                standing = obstacles.params, obstacles.clearance, walls, car.touched
                own = self.bodies[None, index], trails[None, index, legs], found[None, index, legs]
                HIT_OBSTACLES.load()(*standing, *own, 0, stops)
        if self._between_vehicles:
            HIT_VEHICLES.load()(self.bodies, trails, found, self._bounds)
        if self.may_react:  # a hit on the ground, which the body notes, gets the vehicle's own code
            for reactive, leg in np.argwhere(trails[self._reactive, :, _STRUCK]).tolist():
                index = self._reactive[reactive]
                found[index, leg, WHAT] = found[index, leg, WHAT] or VEHICLE + index
        return found

    def first_stopping_leg(self, trails: Doubles, found: Found) -> int | None:
        """Return the first leg in which a hit stops a vehicle or the run."""
        legs = np.flatnonzero(self._reacting(trails, found).any(axis=0))
        return int(legs[0]) if len(legs) else None

    def note(
        self,
        trails: Doubles,
        found: Found,
        impacts: Doubles | None = None,
        actors: Sequence[str] = (),
    ) -> list[tuple[Car, Hit]]:
        """Add the hits that begin in these legs to the list, and return those to react to.

        `impacts` has the speed of each hit, and `actors` the names for the codes after the fleet's.
        """

        def hit(index: int, leg: int) -> Hit:
            speed = None if impacts is None else float(impacts[index, leg])
            return self._hit(index, found[index, leg, WHAT], trails[index, leg], speed, actors)

        hitting = found[..., WHAT] > 0
        self.collided |= _colliding(trails, found).any(axis=1)
        if not (np.count_nonzero(hitting) or np.count_nonzero(self._overlapping)):
            return []
        before = np.column_stack([self._overlapping, hitting[:, :-1]])
        legs, vehicles = np.nonzero((hitting & (~before | (found[..., AFRESH] > 0))).T)
        for leg, index in zip(legs[: self._hits.room].tolist(), vehicles.tolist(), strict=False):
            self._hits.add(hit(index, leg))
        self._overlapping = hitting[:, -1]
        self._in_tick |= hitting[:, -self.legs_per_tick :].any(axis=1)
        reacting = self._reactive[self._reacting(trails, found)[:, -1]]
        return [(self.cars[index], hit(index, -1)) for index in reacting.tolist()]

    def end_tick(self) -> None:
        """Write the signals `collision` and `cones_hit` into the outputs of each vehicle."""
        if self._obstacles.cone_count:
            for car in self.cars:
                car.outputs[_CONES_HIT] = car.touched[-1]
        for index in self._in_tick.nonzero()[0].tolist():
            self.cars[index].outputs[_COLLISION], self._in_tick[index] = 1.0, False

    def mark(self, logs: Doubles, found: Found) -> None:
        """Write the signals `collision` and `cones_hit` into logs that have a row for each tick."""
        by_tick = found.reshape(*logs.shape[:2], self.legs_per_tick, found.shape[-1])
        logs[by_tick[..., WHAT].any(axis=2), _COLLISION] = 1.0
        if self._obstacles.cone_count:
            logs[..., _CONES_HIT] = by_tick[:, :, -1, CONES_HIT]

    def mark_legs(self, logs: Doubles, trails: Doubles, found: Found) -> None:
        """Write those two signals, and the time, into logs that have a row for each leg."""
        logs[..., _TIME], logs[..., _COLLISION] = trails[..., _END_TIME], _colliding(trails, found)
        if self._obstacles.cone_count:
            logs[..., _CONES_HIT] = found[..., CONES_HIT]

    def find(self, logs: Doubles) -> NDArray[np.int64]:
        """Return what each vehicle overlaps at each row of its log, and mark the logs with that.

        This and the next two methods serve programs that drive vehicles themselves and have only
        their signals. They miss what lies between two rows, which `search` does not.
        """
        found = self.search(_standing_trails(logs))
        logs[found[..., WHAT] > 0, _COLLISION] = 1.0
        if self._obstacles.cone_count:
            logs[..., _CONES_HIT] = found[..., CONES_HIT]
        return found[..., WHAT]

    def first_reaction(self, hits: NDArray[np.int64]) -> int | None:
        """Return the first tick at which one of the hits from `find` stops a vehicle."""
        return self.first_stopping_leg(
            *self._as_searched(np.zeros((*hits.shape, Signals.SIZE)), hits)
        )

    def settle(self, logs: Doubles, hits: NDArray[np.int64]) -> list[tuple[Car, Hit]]:
        """Note the hits that `find` returned for these logs, and return those to react to."""
        reactions = self.note(*self._as_searched(logs, hits))
        self.end_tick()
        return reactions

    def _as_searched(self, logs: Doubles, hits: NDArray[np.int64]) -> tuple[Doubles, Found]:
        trails, found = _standing_trails(logs), np.zeros((*hits.shape, 3), np.int64)
        trails[..., _HALTED] = [[car.state.halted] for car in self.cars]
        found[..., WHAT] = hits
        return trails, found

    def _reacting(self, trails: Doubles, found: Found) -> NDArray[np.bool_]:
        """Tell in which legs a hit stops each of the reactive vehicles, or ends the run."""
        able = (trails[self._reactive, :, _HALTED] == 0) | self._ending[:, None]
        reacting: NDArray[np.bool_] = able & (found[self._reactive, :, WHAT] > 0)
        return reacting

    def _meets_edge(self, index: int, row: Doubles) -> bool:
        """Tell whether a leg meets the track's own edges, whose code the scenery shares."""
        car, obstacles, found = self.cars[index], self._obstacles, np.zeros((1, 1, 3), np.int64)
        standing = obstacles.params, obstacles.clearance, car.walls, car.touched.copy()
        HIT_OBSTACLES.load()(*standing, self.bodies[None, index], row[None, None], found, 0, False)
        return bool(found[0, 0, WHAT] == EDGE)

    def _hit(
        self, index: int, code: int, row: Doubles, speed: float | None, actors: Sequence[str]
    ) -> Hit:
        leg, first_actor = Leg(row), VEHICLE + len(self.cars)
        if code >= first_actor:
            what = actors[code - first_actor]
        else:
            what = _OBSTACLE_NAMES[code] if code < VEHICLE else self.cars[code - VEHICLE].name
        if code == EDGE and self.cars[index].scenery_walls and not self._meets_edge(index, row):
            what = "the scenery"
        if code == VEHICLE + index:
            what = "a step" if leg.halted == HIT_STEP else "the ground"
        return Hit(self.cars[index].name, what, leg.t, leg.end.x, leg.end.y, speed)
