"""The energy that a vehicle gains beyond the work that is done on it, from its logged outputs.

The energy is counted low at the end of a stretch and high at its beginning, and the work is counted
high, so whatever is left over has been created.
"""

import numpy as np

from vdsim_ros.physics.chassis.drivetrain import curve_torque
from vdsim_ros.physics.chassis.suspension import SOFT_START
from vdsim_ros.physics.constants import GRAVITY
from vdsim_ros.physics.jit.records import rows as table_rows
from vdsim_ros.physics.tire.flat import flat_sag
from vdsim_ros.sim.vehicle.signals import offset_of
from vdsim_ros.spec.vehicle.levels import SPATIAL

_OF_KINETIC = 1e-3  # the error allowed, as a share of the kinetic energy, as in the coasting check
# The tangent plane stands for smooth ground to within these heights:
_OF_RADIUS, _ON_A_MESH = 0.01, 0.0045  # of a wheel's radius; m, where normals are blended
_CALM = 2.0  # static loads; below this a tire's load gives its deflection, whatever its damping
_INFLATING = 0.2  # s, in which a flat tire regains its air
_WHEELS = ("fl", "fr", "rl", "rr")


class Account:
    """The energy balance of one vehicle over a run.

    `rows` has all of the vehicle's outputs at each tick. `by_wheel` tells whether wheel torques
    were commanded, and `faults` are the periods of the run's faults.
    """

    def __init__(self, car, rows, by_wheel, faults=()):
        self._rows, self._by_wheel, self._level = rows, by_wheel, car.spec.level
        self._params, self._parts = car.params, car.spec.parts
        self._spatial = self._level in SPATIAL
        self._on_mesh = car.terrain.mesh is not None
        self._faults = faults

    def _body(self, *names):
        return np.column_stack([self._rows[:, offset_of(f"body.{name}")] for name in names])

    def _signal(self, name):
        return self._body(name)[:, 0]

    def _wheels(self, dotted):
        return self._rows[:, offset_of(dotted) :][:, :4]

    def kinetic(self):
        """Return the kinetic energy at each row, without the engine's, in J."""
        chassis, spins = self._parts.chassis, self._wheels("wheels.omega")
        if self._level == "K":  # turning takes no energy at K; the wheels are in `_rotating`
            return chassis.mass * self._signal("vx") ** 2 / 2
        twice = spins**2 @ self._params.tire.spin_inertia
        if not self._spatial:
            sideways = self._signal("vy") + self._signal("yaw_rate") * chassis.cg_to_rear_axle
            twice += chassis.mass * (self._signal("vx") ** 2 + sideways**2)
            return (twice + chassis.inertia_yaw * self._signal("yaw_rate") ** 2) / 2
        rates = self._body("roll_rate", "pitch_rate", "yaw_rate")
        twice += chassis.mass * (self._body("cg_vx", "cg_vy", "cg_vz") ** 2).sum(axis=1)
        twice += rates**2 @ [chassis.inertia_roll, chassis.inertia_pitch, chassis.inertia_yaw]
        ahead = self._params.chassis.wheel_x - chassis.cg_to_rear_axle
        with_body = rates[:, :1] * self._params.chassis.wheel_y - rates[:, 1:2] * ahead
        travel_rate, mass = (
            self._wheels("frames.travel_rate"),
            self._params.suspension.unsprung_mass,
        )
        twice += (travel_rate * (travel_rate + 2 * with_body)) @ mass
        return (twice - (travel_rate @ mass) ** 2 / chassis.mass) / 2

    def _tumbling(self):
        """Return a bound on what `kinetic` omits: wheel spin and travel as the body turns."""
        if not self._spatial:
            return 0.0
        rate = np.linalg.norm(self._body("roll_rate", "pitch_rate", "yaw_rate"), axis=1)
        spinning = np.abs(self._wheels("wheels.omega")) @ self._params.tire.spin_inertia
        moved = np.abs(self._wheels("wheels.travel")) @ self._params.suspension.unsprung_mass
        return rate * (spinning + moved * rate * self._params.chassis.cg_z)

    def _height(self):
        """Return the mass's height. A planar body has it on the ground, under the CG."""
        if self._spatial:
            return self._signal("cg_z")
        return self._signal("z") - self._params.chassis.cg_x * np.tan(self._signal("pitch"))

    def _springs(self):
        """Return the energy in the springs, the anti-roll bars and the stops."""
        if not self._spatial:
            return 0.0
        springs, linkage = self._params.suspension, self._params.linkage
        compression = travel = self._wheels("wheels.travel")
        if count := linkage.terms.count:
            terms = table_rows(linkage.spring_terms)[: 4 * count].reshape(count, 4)
            reach = (travel - linkage.middle) * linkage.per_travel
            within, value, slope = reach.clip(-1, 1), 0.0, 0.0
            for term in terms:
                value, slope = value * within + term, slope * within + value
            compression = value + slope * (reach - within)
        force = np.maximum(springs.preload + springs.spring_rate * compression, 0)
        stored = (force**2 / springs.spring_rate).sum(axis=1) / 2
        stored += np.diff(travel)[:, ::2] ** 2 @ springs.anti_roll_rate[::2] / 2
        for way, free in ((1, springs.compression_max), (-1, springs.extension_max)):
            depth, soft = np.maximum(way * travel - free, 0), SOFT_START * free
            area = depth**2 / 2 - soft * depth + soft**2 * np.log1p(depth / soft)
            stored += area @ springs.stop_stiffness
        return stored

    def _ratios(self):
        """Return the overall gear ratio at each row."""
        drivetrain = self._params.drivetrain
        forward = table_rows(drivetrain.ratios)[: drivetrain.ratios.count]
        return np.r_[0.0, forward, drivetrain.reverse_ratio][self._signal("gear").astype(int)]

    def _engine(self):
        """Return the kinetic energy of the engine, or of the motors."""
        drivetrain, spins = self._params.drivetrain, self._wheels("wheels.omega")
        return (
            drivetrain.engine_inertia
            * self._ratios() ** 2
            * (spins**2 @ drivetrain.torque_share)
            / 2
        )

    def _rotating(self):
        """Return the engine's kinetic energy, and at K the wheels', which is free without grip."""
        wheels = self._wheels("wheels.omega") ** 2 @ self._params.tire.spin_inertia / 2
        return self._engine() + wheels * (self._level == "K")

    def _tires(self):
        """Return the most energy that the tires' deflections can hold at these forces."""
        tire, load = self._params.tire, self._wheels("wheels.fz")
        held = load**2 / tire.vertical_stiffness / 2 * self._spatial
        for way, sigma0, belt_rate in (
            ("x", tire.sigma0_x, tire.belt_rate_x),
            ("y", tire.sigma0_y, tire.belt_rate_y),
        ):
            force = np.abs(self._wheels(f"wheels.f{way}"))
            held = held + force**2 / sigma0 / 2
            # Without LuGre, a sliding belt is drawn out by as much as its relaxation length.
            held = held + force * np.divide(1, belt_rate, np.zeros(4), where=belt_rate > 0)
        return held.sum(axis=1)

    def _steepest(self):
        return np.hypot(*np.tan(self._body("roll", "pitch")).T).max()

    def _turning_on_slopes(self):
        """Return a bound on the work of gravity's yaw moment, which a planar body leaves out."""
        if self._spatial:
            return 0.0
        chassis = self._params.chassis
        slope = self._steepest()
        return (
            chassis.mass
            * GRAVITY
            * chassis.wheelbase
            * slope
            * np.abs(np.diff(self._signal("yaw")))
        )

    def _inflating(self):
        """Return a bound on the work in each tick of the air that lifts a mended tire's wheel."""
        times, work = self._signal("t"), 0.0
        lift = _greater_end(self._wheels("wheels.fz")) * flat_sag(1.0, self._params.tire.radius)
        for period in self._faults:
            if self._spatial and period.kind == "flat" and period.end is not None:
                filled = np.diff(((times - period.end) / _INFLATING).clip(0, 1))
                work += filled * lift[:, _WHEELS.index(period.target.split()[1])]
        return work

    def _work(self):
        """Return the most that drive, steering, downforce and air can have done up to each row."""
        chassis, drivetrain = self._params.chassis, self._params.drivetrain
        cranks = np.abs(self._wheels("wheels.omega")) * self._ratios()[:, None]
        felt = cranks if drivetrain.independent else self._signal("engine_speed")[:, None]
        power = (curve_torque(drivetrain, felt) * cranks) @ drivetrain.torque_share
        # Gear and throttle may change within one tick, so each counts at its own greater end.
        power = _greater_end(power)
        power = power * (1.0 if self._by_wheel else _greater_end(self._signal("throttle")))
        if self._spatial:
            sinking = (
                np.abs(self._signal("vz")) + np.abs(self._signal("pitch_rate")) * chassis.wheelbase
            )
            power += _greater_end(chassis.downforce.sum() * self._signal("vx") ** 2 * sinking)
        work = power * np.diff(self._signal("t"))
        forces = sum(np.abs(self._wheels(f"wheels.{name}")) for name in ("fx", "fy", "fz"))
        steered = np.abs(np.diff(self._signal("steer")))
        work += _greater_end(forces[:, :2] @ self._params.tire.radius[:2]) * steered
        if self._parts.steering.steers_rear:
            steered = np.abs(np.diff(self._wheels("wheels.steer")[:, 2:], axis=0))
            work += (_greater_end(forces[:, 2:]) * steered) @ self._params.tire.radius[2:]
        work += self._inflating()
        shifts = (
            np.diff(self._signal("gear")) != 0
        )  # the engine then takes up its new speed by itself
        return np.r_[
            0.0, np.cumsum(work + self._turning_on_slopes() + shifts * self._engine().max())
        ]

    def allowance(self):
        """Return for each row the error that the models are known to have, in J."""
        chassis, radius = self._params.chassis, self._params.tire.radius.max()
        height = max(_OF_RADIUS * radius, _ON_A_MESH * self._on_mesh)
        if not self._spatial:  # on a slope a hub's path lies higher than a point's
            height += radius * (np.hypot(1, self._steepest()) - 1)
        kinetic = _OF_KINETIC * self.kinetic() + self._tumbling()
        return np.maximum.accumulate(kinetic) + chassis.mass * GRAVITY * height

    def surplus(self):
        """Return for each row the most energy that has been created on the way to it, in J."""
        weight = self._params.chassis.mass * GRAVITY
        least = self.kinetic() + weight * self._height() + self._springs() - self._work()
        loads = self._wheels("wheels.fz") / self._params.chassis.static_load
        calm = (loads < _CALM).all(axis=1) & (self._signal("collision") == 0)
        calm[0] = True
        most = np.where(calm, least + self._rotating() + self._tires(), np.inf)
        return least - np.minimum.accumulate(most)


def _greater_end(values):
    return np.maximum(values[1:], values[:-1])
