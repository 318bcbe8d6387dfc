"""Constants of nature and of the vehicle's layout. Importing this does not load numba."""

GRAVITY = 9.81  # m/s²
AIR_DENSITY = 1.2  # kg/m³
WHEELS = ("fl", "fr", "rl", "rr")  # front left to rear right; the order of every `Lanes` value
TINY = 1e-9  # keeps a divisor away from zero
