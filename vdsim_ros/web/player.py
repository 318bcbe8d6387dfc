"""A simulation that runs by the wall clock on a thread of its own."""

import math
import shutil
import tempfile
import threading
import time
import weakref
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import islice
from pathlib import Path

from vdsim_ros.errors import InputError, NotFound, VdsimError
from vdsim_ros.physics.constants import GRAVITY
from vdsim_ros.sim.actions import GiveCommand
from vdsim_ros.sim.simulation import Simulation
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.web.view.assist_counts import AssistCounts
from vdsim_ros.web.view.live_run import LiveRun, Verdict, verdict_at_start

_PERIOD = 0.01  # s of wall time between advances
_SLACK = 0.25  # s by which an advance may be late and still catch up
_TURN_IN = 0.4  # s from straight ahead to the most that the keys steer
_CREEP = 0.3  # m/s, below which the keys may change between forward and reverse
_SKID_SHARE = 0.7  # of a skid-steer vehicle's top speed, at which the keys drive it
_SKID_YAW_RATE = 1.5  # rad/s


def _press_skid(simulation: Simulation, car: Car, keys: Collection[str]) -> None:
    """Turn pressed keys into a speed and a yaw rate, which are both 0 without any."""
    keys = () if "brake" in keys else keys
    simulation.command(
        car.name,
        speed=_SKID_SHARE * car.params.skid.top_speed * (("forward" in keys) - ("back" in keys)),
        yaw_rate=_SKID_YAW_RATE * (("left" in keys) - ("right" in keys)),
    )


def _press(simulation: Simulation, car: Car, keys: Collection[str], seconds: float) -> None:
    """Turn pressed keys into a command for the next `seconds`.

    Keys are only on or off, so they steer gradually, and for about 1 g at most.
    """
    if car.spec.parts.steering.skids:
        return _press_skid(simulation, car, keys)
    speed, parts = car.state.outputs.body.vx, car.spec.parts
    max_steer = min(
        parts.steering.max_angle, math.atan2(parts.chassis.wheelbase * GRAVITY, speed**2)
    )
    last_steer = car.command.steer_goal
    step = max_steer * seconds / _TURN_IN
    goal = max_steer * (("left" in keys) - ("right" in keys))
    direction = ("forward" in keys) - ("back" in keys)
    braking = (
        "brake" in keys or direction * speed < -_CREEP or (not direction and abs(speed) < _CREEP)
    )
    simulation.command(
        car.name,
        steer=min(max(goal, last_steer - step), last_steer + step),
        throttle=float(bool(direction) and not braking),
        brake=float(braking),
        gear=direction if direction and not braking else None,
    )


class Player:
    """A thread that plays a simulation by the wall clock, with pause, reset and keyboard input.

    Playing from the start begins a run, which is judged as `vdsim run` judges it. Its temporary
    folder is removed by a reset, or with the player.
    """

    def __init__(self, simulation: Simulation) -> None:
        self.simulation = simulation
        self.factor = 1.0
        """Simulated seconds per wall second."""
        self.problem = ""
        """The error that has stopped the simulation, or an empty text."""
        self.assist_counts = AssistCounts()
        self._stepping = threading.Lock()  # held while the simulation advances or is commanded
        self._keys: dict[str, Collection[str]] = {}
        self._lock, self._stop = threading.Lock(), threading.Event()
        self._thread: threading.Thread | None = None
        self._verdict_at_start = verdict_at_start(simulation)
        self._run: LiveRun | None = None
        self._remove_folder: Callable[[], object] = lambda: None

    @property
    def verdict(self) -> Verdict:
        """The verdict so far, and whether the run has begun and so has a `report`."""
        run = self._run
        return (run.verdict if run else self._verdict_at_start) | {"report": run is not None}

    def report(self) -> bytes:
        """Return the page `report.html` of the run as far as it has come."""
        with self._lock, self._stepping:
            if self._run is None:
                raise NotFound("report: there is none until the scene has been played")
            return self._run.report()

    @property
    def playing(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    @property
    def is_under_way(self) -> bool:
        """Whether a run has begun and has not come to its end. It may be paused."""
        return self._run is not None and self._seconds_left > 0

    @property
    def ending(self) -> str:
        """A sentence that names the event which has ended the run, or an empty text."""
        if (event := self.simulation.scenario.storyboard.ending) is None:
            return ""
        return f"The event {event.name!r} has {'ended' if event.ends else 'failed'} the run."

    @property
    def _seconds_left(self) -> float:
        """Return the simulated seconds until the end."""
        simulation = self.simulation
        if simulation.over or self.problem:
            return 0.0
        left = (simulation.scene.batch_duration or math.inf) - simulation.time
        return left if left * simulation.scene.clock.rate > 1 - 1e-6 else 0.0

    def play(self) -> None:
        """Start playing, from the beginning if the simulation has come to its end."""
        with self._lock:
            if not self.playing:
                if not self._seconds_left:
                    self._rewind()
                run = self._run or self._begin_run()
                self._stop.clear()
                self._thread = threading.Thread(
                    target=self._play, args=[run], name="player", daemon=True
                )
                self._thread.start()

    def pause(self) -> None:
        with self._lock:
            self._halt()

    def reset(self) -> None:
        with self._lock:
            self._halt()
            self._rewind()

    def hold(self, name: str, keys: Collection[str]) -> None:
        """Set the keys that are down for a vehicle. One with a scripted driver ignores them."""
        if self.simulation.car(name).spec.driver is None and (keys or name in self._keys):
            self._keys = self._keys | {name: keys}

    def command(self, name: str, commands: Mapping[str, Sequence[float]]) -> list[str]:
        """Give a vehicle all of these commands or none, and return what was wrong with the values.

        The keys let go of the vehicle until one is pressed again.
        """
        with self._lock, self._stepping:
            car = self.simulation.car(name)
            before = car.memory.copy(), car.faults.copy()
            try:
                found = [
                    self.simulation.apply(GiveCommand(name, *each)) for each in commands.items()
                ]
            except InputError:
                car.memory[:], car.faults = before
                raise
            self._keys = {each: keys for each, keys in self._keys.items() if each != name}
        return list(filter(None, found))

    def _begin_run(self) -> LiveRun:
        folder = Path(tempfile.mkdtemp(prefix="vdsim_run_"))
        self._remove_folder = weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        self._run = LiveRun(self.simulation, folder)
        self._run.queue(next(self.simulation.record(0.0)))
        return self._run

    def _advance(self, run: LiveRun, seconds: float) -> None:
        simulation = self.simulation
        for name, keys in self._keys.items():
            if name in simulation.cars:  # an event may have deleted it
                _press(simulation, simulation.car(name), keys, seconds)
        for piece in islice(simulation.record(seconds), 1, None):  # the first is the present tick
            run.queue(piece)
            for name, rows in piece.items():
                if (car := simulation.cars.get(name)) and car.spec.assists:
                    self.assist_counts.add(car, rows)
        if self._seconds_left:
            run.judge_if_due()

    def _halt(self) -> None:
        self._stop.set()
        if self._thread:
            self._thread.join()

    def _rewind(self) -> None:
        run, self._run = self._run, None
        if run:
            run.abandon()
        self._remove_folder()
        self._keys, self.problem = {}, ""
        self.simulation.reset()
        self.simulation.commanded.clear()  # the next run is judged by its own commands
        self.simulation.sent_nan.clear()

    def _play(self, run: LiveRun) -> None:
        """Advance until a pause or the end, and leave the run's verdict up to date."""
        before = time.monotonic()
        try:
            while self._seconds_left and not self._stop.wait(before + _PERIOD - time.monotonic()):
                now = time.monotonic()
                elapsed, before = min(now - before, _SLACK), now
                with self._stepping:
                    self._advance(run, min(elapsed * self.factor, self._seconds_left))
            with self._stepping:
                if self._seconds_left:
                    run.judge_now()
                else:
                    run.end()
        except (VdsimError, OSError) as error:
            self.problem = str(error)
            with self._stepping:
                run.end(error)
