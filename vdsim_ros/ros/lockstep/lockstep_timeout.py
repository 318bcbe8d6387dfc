"""How long lockstep waits for controllers before it logs a notice, and before it gives up."""

import time
from collections.abc import Callable

from vdsim_ros.errors import SimulationError
from vdsim_ros.physics.jit.cache import compiling
from vdsim_ros.spec.scene.stack import Lockstep

_FIRST_NOTICE, _NOTICE_PERIOD = 1.0, 10.0  # s of waiting


class LockstepTimeout:
    """The wall time for which lockstep has been waiting. `tell` logs a notice."""

    def __init__(self, tell: Callable[[str], object]) -> None:
        self._log, self._starting = tell, False
        self._waited, self._polled_at, self._next_notice = 0.0, 0.0, _FIRST_NOTICE

    def renew(self) -> None:
        """Start counting from zero, since the wait is over."""
        self._waited, self._next_notice = 0.0, _FIRST_NOTICE

    def spend(
        self, lockstep: Lockstep, at: float, starting: bool, explain: Callable[[], str]
    ) -> None:
        """Count the time since the last call, and raise a `SimulationError` after the timeout.

        `at` is the simulated time. With `starting`, the wait is for controllers to appear, which
        has a timeout of its own. `explain` returns what is being waited for.
        """
        now = time.monotonic()
        if compiling() or starting != self._starting or not self._waited:
            self._waited, self._starting = 1e-9, starting
        else:  # time in which we did not run, as under Ctrl-Z, is not the controller's
            self._waited += min(now - self._polled_at, 0.25)
        self._polled_at = now
        key = "start_timeout" if starting else "timeout"
        if self._waited > getattr(lockstep, key):
            raise SimulationError(
                f"lockstep gave up at t = {at:g} s, after its {key} of "
                f"{getattr(lockstep, key):g} s: {explain()}"
            )
        if self._waited > self._next_notice:
            self._next_notice += _NOTICE_PERIOD
            self._log(f"lockstep at t = {at:g} s: {explain()}")
