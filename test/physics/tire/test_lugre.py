import numpy as np
import pytest

from vdsim_ros import Simulation
from vdsim_ros.physics.tire.contact_force import contact_force
from vdsim_ros.physics.tire.steady_curve import steady_force, tire_grip


@pytest.mark.parametrize("mu", [0.1, 1.0])
@pytest.mark.parametrize("sideways", [0.7, 2.0, 5.0])
def test_damping_never_carries_a_sliding_tires_force_past_the_steady_one(mu, sideways):
    """Past it, the force would alternate about the steady one from step to step."""
    car, zero = Simulation("single_vehicle").cars["ego"], np.zeros(4)
    tire, now = car.params.tire, car.state.now
    grip = tire_grip(tire, zero + 4000, mu)
    now.spin, now.held_x, now.held_y = 1 / tire.radius, zero, zero
    contact = contact_force(car.params, car.state, grip, zero + 1, zero + sideways, zero)
    steady = steady_force(tire, grip, contact.kappa, contact.alpha, zero)
    assert np.all((contact.fy / steady.fy > 0.1) & (contact.fy / steady.fy < 1 + 1e-9))
