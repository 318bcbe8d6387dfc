"""Following a track, for any number of vehicles at once. Both environments are made of this."""

import math
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vdsim_ros.errors import InputError, naming, unknown
from vdsim_ros.learning.observations import OBSERVERS
from vdsim_ros.learning.rewards import Reward, TrackStep, progress_reward
from vdsim_ros.learning.scenes import learning_scene
from vdsim_ros.physics.constants import GRAVITY
from vdsim_ros.physics.jit.records import Doubles, Floats
from vdsim_ros.sim.batch import Batch
from vdsim_ros.sim.batching.arguments import Rows
from vdsim_ros.spec.scene.resolve import SceneLike

Mask = NDArray[np.bool_]
_PERIOD = 0.05  # s; the default period is the nearest whole number of ticks
_MOST_SPEED = 200.0  # m/s, which is the bound of the command
_SKID_YAW_RATE = 2.0  # rad/s, which the action 1 asks of a vehicle with skid steer
_LAPS_OF_TIME = 8  # the default time limit is that of so many laps at `max_speed`
_OPEN_STARTS = 0.9  # the share of an open track on which episodes start


class TrackTask:
    """`count` copies of a scene's vehicle, each in an episode of its own.

    `docs/study/gymnasium.md` explains the keywords.
    """

    def __init__(
        self,
        count: int,
        scene: SceneLike = "f1tenth_gym",
        *,
        observation: str = "state",
        reward: Reward = progress_reward,
        period: float | None = None,
        max_speed: float | None = None,
        time_limit: float | None = None,
        laps: int | None = None,
        random_start: bool = True,
        randomize: Mapping[str, Sequence[float]] | None = None,
        vehicle: str | None = None,
        level: str | None = None,
        settings: Mapping[str, Any] | None = None,
        threads: int = 1,
        render_mode: None = None,
    ) -> None:
        if observation not in OBSERVERS:
            raise InputError(unknown("observation", observation, OBSERVERS))
        if not callable(reward):
            raise InputError(f"reward: expected a function, got {reward!r}")
        if render_mode is not None:
            raise InputError(f"render_mode: this environment draws nothing, got {render_mode!r}")
        loaded = learning_scene(scene, vehicle, level, settings)
        steering, rate = loaded.fleet[0].parts.steering, loaded.clock.rate
        self.batch = batch = Batch(
            loaded,
            count,
            commands=["yaw_rate" if steering.skids else "steer", "speed"],
            period=max(round(_PERIOD * rate), 1) / rate
            if period is None
            else _positive("period", period),
            threads=threads,
            log_collisions=False,
        )
        track = batch.tracks[0]
        assert track is not None
        self.track, self._reward, self._random_start = track, reward, random_start
        on_circle = min(math.sqrt(GRAVITY * track.length / math.tau), _MOST_SPEED)
        self.max_speed = _positive(
            "max_speed", on_circle if max_speed is None else max_speed, _MOST_SPEED
        )
        if time_limit is None:
            time_limit = _LAPS_OF_TIME * track.length / self.max_speed
        self.most_steps = np.ceil(_positive("time_limit", time_limit) / batch.period - 1e-6)
        """The number of steps after which an episode is truncated."""
        self._laps = math.inf if laps is None else checked_count("laps", laps)
        turn = _SKID_YAW_RATE if steering.skids else steering.max_angle
        self._scales, self._middles = np.array(
            [[turn, self.max_speed / 2], [0, self.max_speed / 2]]
        )
        self.observer = OBSERVERS[observation](batch, track, self.max_speed)
        self._ranges = _checked_ranges({} if randomize is None else randomize)
        self._try_ranges()

        self.everyone = np.arange(count)
        self._row_type = np.dtype([(name, float) for name in batch.signals])
        self._signals = self._named(batch.observe())
        self._steps, self._laps_done = np.zeros((2, count), int)
        self._lap_began, self._lap_times = np.zeros((2, count))

    def reset(self, rows: Rows, generators: Sequence[np.random.Generator]) -> None:
        """Begin new episodes in these rows. Each draws all that is random from its generator."""
        draws = np.array([each.random(2 + len(self._ranges)) for each in generators]).T
        start: dict[str, Any] = {"seed": (draws[0] * 2**53).astype(np.int64)}
        if self._random_start:
            start["along"] = (
                draws[1] * self.track.length * (1 if self.track.closed else _OPEN_STARTS)
            )
        ranges = zip(self._ranges.items(), draws[2:], strict=True)
        values = {key: low + (high - low) * shares for (key, (low, high)), shares in ranges}
        self._signals = self._named(self._reset_batch(rows, values, start))
        for counts in (self._steps, self._laps_done, self._lap_began, self._lap_times):
            counts[rows] = 0

    def step(self, actions: Doubles) -> tuple[Doubles, Mask, Mask]:
        """Drive for a period with `checked_actions`. Return rewards, terminations, truncations."""
        before = self._signals
        now = self._signals = self._named(self.batch.step(self._middles + self._scales * actions))
        self._steps += 1
        self._time_laps(before, now)
        failed = (now["collision"] > 0) | (now["off_track"] > 0) | self.batch.halted
        failed.flags.writeable = actions.flags.writeable = False
        step = TrackStep(now, before, actions, failed, self.batch.period, self.max_speed)
        terminated = failed if self.track.closed else failed | (self._laps_done > 0)
        truncated = (self._steps >= self.most_steps) | (self._laps_done >= self._laps)
        return self._rewards(step), terminated.copy(), truncated

    def observe(self, rows: Rows) -> Floats:
        """Return the present observations of these rows."""
        signals = self._signals if rows is self.everyone else self._signals[rows]
        return self.observer.observe(signals, rows)

    def info(self) -> dict[str, NDArray[Any]]:
        """Return how far each episode has come, and what may have ended it."""
        now = self._signals
        return {
            "time": now["t"].copy(),
            "progress": now["progress"].copy(),
            "laps": self._laps_done.copy(),
            "lap_time": self._lap_times.copy(),
            "collision": now["collision"] > 0,
            "off_track": now["off_track"] > 0,
            "halted": self.batch.halted,
        }

    def _named(self, signals: Doubles) -> NDArray[np.void]:
        signals.flags.writeable = False
        return signals.view(self._row_type)[:, 0]

    def _reset_batch(self, rows: Rows, values: dict[str, Any], start: dict[str, Any]) -> Doubles:
        friction = {"mu": values.pop("mu")} if "mu" in values else {}
        return self.batch.reset(rows, values=values or None, **friction, **start)

    def _try_ranges(self) -> None:
        """Refuse a range with an end that a part does not accept, before any episode meets it."""
        for key, ends in self._ranges.items():
            for end in ends:
                with naming("randomize"):
                    self._reset_batch(np.array([0]), {key: end}, {})
        self.batch.reset([0])

    def _time_laps(self, before: NDArray[np.void], now: NDArray[np.void]) -> None:
        """Note the laps that have ended. On a closed track that moment is interpolated."""
        rows = (now["lap"] > self._laps_done).nonzero()[0]
        if not len(rows):
            return
        laps, progress, ended = now["lap"][rows], now["progress"][rows], now["t"][rows]
        if self.track.closed:
            share = (progress - laps * self.track.length) / (progress - before["progress"][rows])
            ended = ended - share * self.batch.period
        self._lap_times[rows] = (ended - self._lap_began[rows]) / (laps - self._laps_done[rows])
        self._lap_began[rows], self._laps_done[rows] = ended, laps

    def _rewards(self, step: TrackStep) -> Doubles:
        given = self._reward(step)
        try:
            rewards = np.array(given, float)
        except (TypeError, ValueError):
            raise InputError(f"reward: expected numbers from the function, got {given!r}") from None
        if rewards.shape != step.failed.shape:
            raise InputError(
                f"reward: expected a number for each vehicle, in the shape {step.failed.shape}, "
                f"got {rewards.shape}"
            )
        if not np.isfinite(rewards).all():
            raise InputError(f"reward: not finite for vehicle {np.argmin(np.isfinite(rewards))}")
        return rewards


def checked_actions(actions: ArrayLike, shape: tuple[int, ...]) -> Doubles:
    """Return actions of this shape as rows that are clipped to ±1, or raise an `InputError`."""
    try:
        values = np.asarray(actions, float)
    except (TypeError, ValueError):
        raise InputError(f"actions: expected an array of numbers in the shape {shape}") from None
    if values.shape != shape:
        raise InputError(
            f"actions: expected the shape {shape} for steering and speed, got {values.shape}"
        )
    if not np.isfinite(values).all():
        place = np.argwhere(~np.isfinite(values))[0].tolist()
        raise InputError(f"actions: NaN or infinity at {place}")
    return values.clip(-1.0, 1.0).reshape(-1, 2)


def checked_count(name: str, value: Any) -> int:
    """Return a whole number of at least 1, or raise an `InputError`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
        raise InputError(f"{name}: expected a whole number of at least 1, got {value!r}")
    return int(value)


def refuse_options(options: Mapping[str, Any] | None, known: Sequence[str] = ()) -> None:
    """Raise an `InputError` for an option of a reset that would have no effect."""
    for name in (name for name in options or () if name not in known):
        raise InputError(f"reset: {unknown('option', name, known)}")


def _positive(name: str, value: Any, most: float = math.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) <= most:
        bound = f" and at most {most:g}" * (most < math.inf)
        raise InputError(f"{name}: expected a number above 0{bound}, got {value!r}")
    return float(value)


def _checked_ranges(ranges: Mapping[str, Sequence[float]]) -> dict[str, tuple[float, float]]:
    expected = "randomize: expected (least, greatest) by key, such as {'mu': (0.8, 1.2)}"
    try:
        checked = {key: (float(low), float(high)) for key, (low, high) in ranges.items()}
    except (AttributeError, TypeError, ValueError):
        raise InputError(expected) from None
    if not all(low <= high for low, high in checked.values()):
        raise InputError(expected)
    return checked
