"""The Gymnasium environment with one vehicle."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box

from vdsim_ros.learning.task import TrackTask, checked_actions, refuse_options
from vdsim_ros.physics.jit.records import Floats
from vdsim_ros.spec.scene.resolve import SceneLike


def spaces_of(task: TrackTask) -> tuple["Box[Any]", "Box[Any]"]:
    """Return the spaces of one vehicle's observations and actions."""
    return Box(task.observer.low, task.observer.high), Box(-1.0, 1.0, (2,), np.float32)


class TrackEnv(gymnasium.Env[Floats, Floats]):
    """One vehicle that is to follow its track. The keywords are those of `TrackTask`."""

    def __init__(self, scene: SceneLike = "f1tenth_gym", **keywords: Any) -> None:
        self.task = TrackTask(1, scene, **keywords)
        self.observation_space, self.action_space = spaces_of(self.task)
        self._has_begun = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        refuse_options(options)
        super().reset(seed=seed)
        self.task.reset(self.task.everyone, [self.np_random])
        self._has_begun = True
        return self._observe(), self._info()

    def step(self, action: Floats) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        if not self._has_begun:
            raise ResetNeeded("call reset before the first step")
        rewards, terminated, truncated = self.task.step(checked_actions(action, (2,)))
        return self._observe(), rewards.item(), terminated.item(), truncated.item(), self._info()

    def _observe(self) -> Floats:
        seen: Floats = self.task.observe(self.task.everyone)[0]
        return seen

    def _info(self) -> dict[str, Any]:
        return {name: values.item() for name, values in self.task.info().items()}
