"""The Gymnasium vector environment, whose vehicles are the rows of one `Batch`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.utils.seeding import np_random
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from vdsim_ros.errors import InputError, unknown
from vdsim_ros.learning.single import spaces_of
from vdsim_ros.learning.task import Mask, TrackTask, checked_actions, checked_count, refuse_options
from vdsim_ros.physics.jit.records import Doubles, Floats
from vdsim_ros.sim.batching.arguments import Rows
from vdsim_ros.spec.scene.resolve import SceneLike

Seeds = int | Sequence[int | None] | None


class TrackVectorEnv(VectorEnv[Floats, Floats, Any]):
    """Many vehicles that are to follow a track. Further keywords are those of `TrackTask`.

    It gives the very results of Gymnasium's `SyncVectorEnv` over as many `TrackEnv`s.
    """

    def __init__(
        self,
        num_envs: int = 1,
        scene: SceneLike = "f1tenth_gym",
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        **keywords: Any,
    ) -> None:
        try:
            self.autoreset_mode = AutoresetMode(autoreset_mode)
        except ValueError:
            known = [mode.value for mode in AutoresetMode]
            raise InputError(unknown("autoreset_mode", autoreset_mode, known)) from None
        self.metadata = {"autoreset_mode": self.autoreset_mode, "render_modes": []}
        self.num_envs = checked_count("num_envs", num_envs)
        self.task = task = TrackTask(self.num_envs, scene, **keywords)
        if max_episode_steps is not None:
            most = checked_count("max_episode_steps", max_episode_steps)
            task.most_steps = min(task.most_steps, most)
        self.single_observation_space, self.single_action_space = spaces_of(task)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._generators: dict[int, np.random.Generator] = {}
        self._ended = np.zeros(self.num_envs, bool)
        self._all = np.ones(self.num_envs, bool)

    def reset(
        self, *, seed: Seeds = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        """Begin new episodes, in all rows or in those of the option `reset_mask`.

        One seed gives the rows the seeds `seed`, `seed + 1` and so on.
        """
        refuse_options(options, ["reset_mask"])
        mask = np.asarray((options or {}).get("reset_mask", self._all))
        if mask.shape != self._all.shape or mask.dtype != bool or not mask.any():
            raise InputError(
                f"reset_mask: expected {self.num_envs} booleans, with one that is true"
            )
        seeds, rows = self._seeds(seed), np.flatnonzero(mask)
        self._generators |= {
            row: np_random(seeds[row])[0]
            for row in rows.tolist()
            if seeds[row] is not None or row not in self._generators
        }
        self._restart(rows)
        return self.task.observe(self.task.everyone), self._info(mask)

    def step(self, actions: Floats) -> tuple[Floats, Doubles, Mask, Mask, dict[str, Any]]:
        """Drive every vehicle for a period, and reset those that `autoreset_mode` says."""
        task, due = self.task, self._ended.nonzero()[0]
        if len(self._generators) < self.num_envs:
            raise ResetNeeded("call reset before the first step")
        if len(due) and self.autoreset_mode == AutoresetMode.DISABLED:
            raise ResetNeeded(f"the episode of row {due[0]} has ended; reset it with `reset_mask`")
        rewards, terminated, truncated = task.step(checked_actions(actions, (self.num_envs, 2)))
        if len(due):
            self._restart(due)
            rewards[due], terminated[due], truncated[due] = 0.0, False, False
        self._ended = terminated | truncated
        seen, final = task.observe(task.everyone), {}
        if self.autoreset_mode == AutoresetMode.SAME_STEP and self._ended.any():
            final, rows = self._final(seen), self._ended.nonzero()[0]
            self._restart(rows)
            seen[rows] = task.observe(rows)
        return seen, rewards, terminated, truncated, self._info(self._all) | final

    def _seeds(self, seed: Seeds) -> list[int | None]:
        if seed is None:
            return [None] * self.num_envs
        if isinstance(seed, int | np.integer):
            return list(range(seed, seed + self.num_envs))
        if np.shape(np.array(seed, object)) != (self.num_envs,):
            raise InputError(f"seed: expected a whole number, or one for each of {self.num_envs}")
        return [int(each) if isinstance(each, np.integer) else each for each in seed]

    def _restart(self, rows: Rows) -> None:
        self.task.reset(rows, [self._generators[row] for row in rows.tolist()])
        self._ended[rows] = False

    def _info(self, mask: Mask) -> dict[str, Any]:
        """Return the info of the rows of a mask. As is Gymnasium's way, `_name` has that mask."""
        info: dict[str, Any] = {}
        for name, values in self.task.info().items():
            if mask is not self._all:
                values[~mask] = 0
            info[name], info[f"_{name}"] = values, mask.copy()
        return info

    def _final(self, seen: Floats) -> dict[str, Any]:
        """Return the last observations and the info of the episodes that have just ended."""
        ended, observations = self._ended, np.full(self.num_envs, None, object)
        for row in np.flatnonzero(ended):
            observations[row] = seen[row].copy()
        final = {"final_obs": observations, "final_info": self._info(ended)}
        return final | {f"_{name}": ended.copy() for name in final}
