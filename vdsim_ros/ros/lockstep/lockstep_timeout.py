"""How long lockstep waits for controllers, and when it says so or gives up."""

import time
from collections.abc import Callable

from vdsim_ros.errors import SimulationError
from vdsim_ros.physics.jit.cache import compiling
from vdsim_ros.spec.scene.stack import Lockstep

_FIRST_TELLING, _NEXT_TELLING = 1.0, 10.0  # s of waiting


class LockstepTimeout:
    def __init__(self, tell: Callable[[str], object]) -> None:
        self._tell, self._starting = tell, False
        self._waited, self._polled, self._next_telling = 0.0, 0.0, _FIRST_TELLING

    def renew(self) -> None:
        self._waited, self._next_telling = 0.0, _FIRST_TELLING

    def spend(
        self, lockstep: Lockstep, at: float, starting: bool, explain: Callable[[], str]
    ) -> None:
        """Still waiting at the simulated time `at`; if `starting`, for controllers to appear."""
        now = time.monotonic()
        if compiling() or starting != self._starting or not self._waited:
            self._waited, self._starting = 1e-9, starting
        else:  # time in which we did not run, as under Ctrl-Z, is not the controller's
            self._waited += min(now - self._polled, 0.25)
        self._polled = now
        key = "start_timeout" if starting else "timeout"
        if self._waited > getattr(lockstep, key):
            raise SimulationError(
                f"lockstep gave up at t = {at:g} s, after its {key} of "
                f"{getattr(lockstep, key):g} s: {explain()}"
            )
        if self._waited > self._next_telling:
            self._next_telling += _NEXT_TELLING
            self._tell(f"lockstep at t = {at:g} s: {explain()}")
