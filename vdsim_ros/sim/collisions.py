"""Finding what the vehicles hit, and telling of it. Nothing pushes back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.output_records import Leg
from vdsim_ros.physics.sensing.collisions import (
    AFRESH,
    CONES_HIT,
    HIT_OBSTACLES,
    HIT_VEHICLES,
    VEHICLE,
    WHAT,
)
from vdsim_ros.physics.state import CRASHED, HIT_STEP
from vdsim_ros.sim.driving_logs import COLLISION_LOG
from vdsim_ros.sim.environment.environment import Environment
from vdsim_ros.sim.environment.obstacles import NO_SHAPES
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.sim.vehicle.packing.timing import controls_per_tick
from vdsim_ros.sim.vehicle.signals import offset_of

Found: TypeAlias = NDArray[np.int64]
"""By vehicle and leg, the columns that `physics/sensing/collisions.py` names."""

_THINGS = ("nothing", "a cone", "a box", "the map", "the track's edge")
_COLLISION, _CONES_HIT = offset_of("body.collision"), offset_of("body.cones_hit")
_TIME = offset_of("body.t")
_END_TIME, _STRUCK, _HALTED = (Leg.FIELDS[name][1] for name in ("t", "struck", "halted"))
_MOST_TOLD, _MOST_KEPT = 10, 1000


@dataclass(frozen=True)
class Hit:
    """The beginning of an overlap, with the time and place at the end of that leg."""

    vehicle: str
    what: str
    t: float
    x: float
    y: float

    @property
    def text(self) -> str:
        return f"hit {self.what} at t = {self.t:g} s, at ({self.x:.2f}, {self.y:.2f})"


class Hits(list[Hit]):
    """The first few are also told, but not anew after the list has been emptied."""

    _told = 0

    def add(self, hit: Hit) -> None:
        self._told += 1
        if self._told <= _MOST_TOLD:
            rest = "; further collisions are only in the signals" * (self._told == _MOST_TOLD)
            COLLISION_LOG.warning("%s %s%s", hit.vehicle, hit.text, rest)
        if len(self) < _MOST_KEPT:
            self.append(hit)


def bodies_of(cars: Sequence[Car]) -> Doubles:
    """Their outlines' sizes, as the kernel takes them."""
    sizes = [car.spec.parts.chassis for car in cars]
    rows = [[each.wheelbase / 2, each.length / 2, each.width / 2, each.height] for each in sizes]
    return np.reshape(rows, (-1, 4))


def _colliding(trails: Doubles, found: Found) -> NDArray[np.bool_]:
    """Return the signal `collision` by vehicle and leg."""
    by_ground, stopped = trails[..., _STRUCK] > 0, trails[..., _HALTED] == CRASHED
    colliding: NDArray[np.bool_] = (found[..., WHAT] > 0) | by_ground | stopped
    return colliding


class Collisions:
    """For one set of active vehicles. `hits` is the list that it adds to.

    A tick is divided into `legs_per_tick` legs, and each is searched as a steady motion. With
    `always`, that is done even where there is nothing to hit but the ground.
    """

    def __init__(
        self, cars: list[Car], environment: Environment, hits: Hits, always: bool = False
    ) -> None:
        self.cars, self._obstacles, self._hits = cars, environment.obstacles, hits
        self.bodies = bodies_of(cars)
        self._exposed = [
            (at, car)
            for at, car in enumerate(cars)
            if environment.obstacles.exist or car.walls is not NO_SHAPES
        ]
        self._mutual = environment.scene.traffic and len(cars) > 1
        self._reactive = [
            at for at, car in enumerate(cars) if car.spec.rig.on_collision != "report"
        ]
        reactions = [cars[at].spec.rig.on_collision for at in self._reactive]
        self._ending = np.array([each == "end" for each in reactions], bool)
        self.may_react = bool(self._reactive)
        self.possible = bool(self._exposed or (always and cars)) or self._mutual or self.may_react
        self.need_every_tick = self.possible
        too_long = self.possible and environment.clock.has_long_ticks
        self.legs_per_tick = (
            controls_per_tick(environment.clock) if too_long or self.may_react else 1
        )
        self._room = np.empty((len(cars), 5))
        self.collided = np.zeros(len(cars), bool)
        """Which vehicles have had a collision since whoever reads this has cleared it."""
        self.recall()

    def recall(self) -> None:
        """An overlap that the vehicles' signals show already is no new hit."""
        self._overlapping = np.array([car.outputs[_COLLISION] > 0 for car in self.cars], bool)
        self._in_tick = np.zeros(len(self.cars), bool)

    def load(self) -> None:
        """Compile now what `find` will need."""
        self.find(np.zeros((len(self.cars), 0, Leg.SIZE)))

    def find(self, trails: Doubles) -> Found:
        """Return what each vehicle hits on each leg of its trail, and count its cones."""
        found, obstacles = np.zeros((*trails.shape[:2], 3), np.int64), self._obstacles
        for at, car in self._exposed:
            standing = obstacles.params, obstacles.clearance, car.walls, car.touched
            stops = car.spec.rig.on_collision != "report"
            HIT_OBSTACLES.load()(*standing, self.bodies, trails, found, at, stops)
        if self._mutual:
            HIT_VEHICLES.load()(self.bodies, trails, found, self._room)
        if self.may_react:  # the body itself notes the ground; that counts as hitting oneself
            for index, leg in np.argwhere(trails[self._reactive, :, _STRUCK]).tolist():
                at = self._reactive[index]
                found[at, leg, WHAT] = found[at, leg, WHAT] or VEHICLE + at
        return found

    def first_reaction(self, trails: Doubles, found: Found) -> int | None:
        """Return the first leg in which a hit stops a vehicle or the run."""
        legs = np.flatnonzero(self._reacting(trails, found).any(axis=0))
        return int(legs[0]) if len(legs) else None

    def note(self, trails: Doubles, found: Found) -> list[tuple[Car, Hit]]:
        """Add the hits that begin in these legs to the list, and return those to react to."""
        hitting = found[..., WHAT] > 0
        self.collided |= _colliding(trails, found).any(axis=1)
        if not (hitting.any() or self._overlapping.any()):
            return []
        before = np.column_stack([self._overlapping, hitting[:, :-1]])
        legs, vehicles = np.nonzero((hitting & (~before | (found[..., AFRESH] > 0))).T)
        for leg, at in zip(legs[:_MOST_KEPT].tolist(), vehicles.tolist(), strict=False):
            self._hits.add(self._hit(at, found[at, leg, WHAT], trails[at, leg]))
        self._overlapping = hitting[:, -1]
        self._in_tick |= hitting[:, -self.legs_per_tick :].any(axis=1)
        return [
            (self.cars[at], self._hit(at, found[at, -1, WHAT], trails[at, -1]))
            for at, reacts in zip(self._reactive, self._reacting(trails, found)[:, -1], strict=True)
            if reacts
        ]

    def end_tick(self) -> None:
        """Show in the vehicles' own signals what they have hit since the last tick."""
        if self._obstacles.cone_count:
            for car in self.cars:
                car.outputs[_CONES_HIT] = car.touched[-1]
        for at in np.flatnonzero(self._in_tick).tolist():
            self.cars[at].outputs[_COLLISION], self._in_tick[at] = 1.0, False

    def mark(self, logs: Doubles, found: Found) -> None:
        """Show the same in the rows of each tick."""
        by_tick = found.reshape(len(logs), -1, self.legs_per_tick, found.shape[-1])
        logs[by_tick[..., WHAT].any(axis=2), _COLLISION] = 1.0
        if self._obstacles.cone_count:
            logs[..., _CONES_HIT] = by_tick[:, :, -1, CONES_HIT]

    def mark_legs(self, logs: Doubles, trails: Doubles, found: Found) -> None:
        """Show the same, and the time, in the rows of each leg."""
        logs[..., _TIME], logs[..., _COLLISION] = trails[..., _END_TIME], _colliding(trails, found)
        if self._obstacles.cone_count:
            logs[..., _CONES_HIT] = found[..., CONES_HIT]

    def _reacting(self, trails: Doubles, found: Found) -> NDArray[np.bool_]:
        """Tell in which legs a hit stops each of the reactive vehicles, or ends the run."""
        able = (trails[self._reactive, :, _HALTED] == 0) | self._ending[:, None]
        reacting: NDArray[np.bool_] = able & (found[self._reactive, :, WHAT] > 0)
        return reacting

    def _hit(self, at: int, code: int, row: Doubles) -> Hit:
        leg, what = Leg(row), _THINGS[code] if code < VEHICLE else self.cars[code - VEHICLE].name
        if code == VEHICLE + at:
            what = "a step" if leg.halted == HIT_STEP else "the ground"
        return Hit(self.cars[at].name, what, leg.t, leg.end.x, leg.end.y)
