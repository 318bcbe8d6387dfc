"""The equations of motion of each dynamics level, and the integrator that steps them."""
