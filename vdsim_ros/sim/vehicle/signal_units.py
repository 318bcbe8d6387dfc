"""The units of the signals, as `docs/reference/signals.md` gives them."""

from vdsim_ros.physics.constants import WHEELS

_SIGNALS_BY_UNIT = {
    "s": "t ttc headway min_ttc",
    "m": "x y z cg_x cg_y cg_z travel path_error progress rolling_radius gap clearance min_gap "
    "min_clearance lane_offset",
    "rad": "roll pitch yaw sideslip steer alpha camber heading_error",
    "m/s": "vx vy vz speed cg_vx cg_vy cg_vz impact_speed",
    "rad/s": "roll_rate pitch_rate yaw_rate engine_speed omega",
    "m/s²": "cg_ax cg_ay cg_az",
    "m/s³": "jerk",
    "N": "fx fy fz",
    "N·m": "mz brake_torque twist_torque",
    "J": "energy_used energy_recovered",
    "1/m": "turn_slip",
    "Pa": "pressure",
    "°C": "tread_temperature carcass_temperature",
    "": "throttle brake gear collision cones_hit kappa mu contact lap off_track off_road "
    "abs_active traction_active stability_active",
}
_UNITS = {name: unit for unit, names in _SIGNALS_BY_UNIT.items() for name in names.split()}
_IN_ASCII = str.maketrans({"²": "^2", "³": "^3", "·": "*", "°": "deg"})


def signal_unit(name: str) -> str:
    """Return the unit of a signal. It is empty for a ratio, a count, a flag or an unknown name."""
    stem, _, suffix = name.rpartition("_")
    return _UNITS.get(stem if suffix in WHEELS else name, "")


def ascii_unit(name: str) -> str:
    """Return the unit of a signal as other programs parse it, with `1` for none."""
    return signal_unit(name).translate(_IN_ASCII) or "1"
