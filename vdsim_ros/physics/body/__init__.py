"""The equations of motion of each dynamics level, and the integrator that steps them.

`kinematic.py` is level K, `planar.py` is L1 and L2, and `spatial/` is L3 to L5. Units are SI. Body
axes have x forward, y left and z up, and `base_link` is on the ground under the rear axle's centre.
A `Lanes` value holds one number for each wheel, in the order fl, fr, rl, rr.
"""
