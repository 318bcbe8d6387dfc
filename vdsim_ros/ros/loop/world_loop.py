"""The world's loop: when the next tick comes, and taking every process through it."""

import math
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial

from vdsim_ros.errors import InputError
from vdsim_ros.ros.lockstep.command_subscriptions import Wait
from vdsim_ros.ros.lockstep.lockstep_timeout import LockstepTimeout
from vdsim_ros.ros.loop.pacing import OwnTime
from vdsim_ros.ros.nodes.local_fleet import LocalFleet
from vdsim_ros.ros.nodes.world_node import WorldNode
from vdsim_ros.ros.stop import Stop
from vdsim_ros.ros.workers.remote_fleet import RemoteFleet
from vdsim_ros.sim.actions import Action
from vdsim_ros.sim.simulation import whole_ticks

STOPPED, PLAYING, PAUSED, QUITTING = range(4)  # as simulation_interfaces numbers them
_IDLE, _REMINDER = 0.05, 0.05  # s

Observer = Callable[[int, bool], None]
"""Called after each tick with its stamp, and whether its states went out."""


class WorldLoop:
    """All but `run` are for the loop's own thread, or for `fleet.mailbox`."""

    def __init__(self, node: WorldNode, fleet: LocalFleet, factor: float, stop: Stop) -> None:
        self.fleet, self.world, self._node, self._stop = fleet, fleet.world, node, stop
        scene, log = self.world.scene, node.get_logger()
        self.remote_fleet = RemoteFleet(node, self.world, stop)
        self._workers, self._timeout = self.remote_fleet.workers, LockstepTimeout(log.info)
        self._pace = OwnTime(scene.clock.rate, factor, log.warning)
        self._period = scene.lockstep.ticks(scene.clock.rate) if scene.lockstep else 1
        self._settle = scene.lockstep.settle if scene.lockstep else 0.0
        end = scene.clock.duration and scene.clock.covering(scene.clock.duration)
        self._last_tick = whole_ticks(end * scene.clock.rate) if end else math.inf
        self.state, self.observers = PLAYING, list[Observer]()
        self._steps, self._stepped = 0, Future[bool]()
        self.stamp, self._reminded = 0, 0.0

    def apply(self, action: Action) -> None:
        """Here, and in the process that has the vehicle."""
        self.fleet.apply(action)
        self.remote_fleet.apply(action)
        if (
            action.kind in ("reset", "teleport")
            and self.state != PLAYING
            and not self.fleet.lockstep
        ):
            self._show(True)
        elif action.kind == "reset":
            self.stamp = self._now()
            self._node.publish_clock(self.stamp)

    def set_state(self, state: int) -> None:
        self.state = state
        self._end_steps(False)

    def step(self, ticks: int) -> Future[bool]:
        """Take some ticks while paused. The future says whether all were taken."""
        if self.state != PAUSED or self._steps:
            raise InputError("pause the simulation before stepping it")
        self._steps, self._stepped = ticks, Future()
        if not ticks:
            self._stepped.set_result(True)
        return self._stepped

    def _end_steps(self, completed: bool) -> None:
        self._steps = 0
        if not self._stepped.done():
            self._stepped.set_result(completed)

    @property
    def over(self) -> bool:
        """Whether the duration is over, or a collision has ended the run."""
        return self.world.ticks >= self._last_tick or bool(self.world.ended)

    def run(self, go_on: Callable[[], bool]) -> None:
        """Until the duration is over, a collision ends it, or someone says so."""
        self._observe(self._show(not self.fleet.lockstep))
        wait = 0.0
        while not (self.over or self._stop.asked):
            self.fleet.mailbox.serve(wait)
            if self.state == QUITTING or self.remote_fleet.ends_run or not go_on():
                break
            if (wait := self._wait()) <= 0 and not self._held_up():
                self._tick()

    def close(self) -> None:
        self._end_steps(False)
        self._workers.dismiss()
        self.fleet.close()

    def _wait(self) -> float:
        if self.state != PLAYING and not self._steps:
            self._workers.order("rest", stamp=self._now())
            self.fleet.republish(self._now())
            self.remote_fleet.absorb()  # hears of the other processes' transitions and deaths
            self._remind()
            self._timeout.renew()
            self._pace.rest()
            return _IDLE
        return 0.0 if self._steps else self._pace.wait()

    def _waits(self, explain: bool) -> list[Wait]:
        self._workers.order("waiting", explain=explain)
        waits = self.fleet.waiting(explain) if self.fleet.lockstep else []
        return waits + [
            Wait(*each) for reply in self.remote_fleet.absorb() for each in reply["waits"]
        ]

    def _held_up(self) -> bool:
        """Whether lockstep still waits for a controller."""
        if (lockstep := self.world.scene.lockstep) is None or self.world.ticks % self._period:
            return False
        waits = self._waits(False) if self.world.active else self._nobody()
        if not waits:
            self._timeout.renew()
            return False
        self._remind()
        starting = all(wait.starting for wait in waits)
        if not all(wait.brief for wait in waits):
            self._timeout.spend(
                lockstep, self.world.time, starting, partial(self._explained, waits)
            )
        if starting:
            self._pace.rest()
            self.fleet.mailbox.serve(0.01)
        return True

    def _nobody(self) -> list[Wait]:
        self._waits(False)
        return [Wait("the world", "a vehicle to be activated", True)]

    def _explained(self, waits: list[Wait]) -> str:
        return "; ".join(
            f"{each.vehicle} waits for {each.reason}" for each in self._waits(True) or waits
        )

    def _remind(self) -> None:
        """/clock is read best effort, so a timer may have missed it."""
        if time.monotonic() - self._reminded > _REMINDER:
            self._reminded = time.monotonic()
            self._node.publish_clock(self.stamp)

    def _tick(self) -> None:
        legs, crashed = self.world.collisions.legs_per_tick, list[str]()
        for leg in range(legs):
            self._workers.order("step", leg=leg, legs=legs, crashed=crashed)
            self.fleet.step(leg, legs)
            self.remote_fleet.absorb()
            if self._stop.asked and self._workers.names:  # their replies may be missing
                return
            crashed = self.world.finish(int(leg == legs - 1))
        self._pace.tick()
        self._observe(self._show(self.world.ticks % self._period == 0, crashed))
        if self._steps:
            self._steps -= 1
            self._pace.rest()
            if not self._steps:
                self._end_steps(True)

    def _now(self) -> int:
        scene = self.world.scene
        return (
            time.time_ns() if scene.wall_clock else round(self.world.ticks * 1e9 / scene.clock.rate)
        )

    def _show(self, publish: bool, crashed: list[str] | None = None) -> tuple[int, bool]:
        stamp = self._now()
        self.remote_fleet.order_show(stamp, publish, crashed or [])
        self.fleet.publish(stamp, self.world.traffic, publish)
        self.remote_fleet.absorb()
        if publish:  # last, so that a controller on a timer finds this tick's states waiting
            if self._settle:
                self._stop.wait(self._settle)
            self.stamp, self._reminded = stamp, time.monotonic()
            self._node.publish_clock(stamp)
        return stamp, publish

    def _observe(self, shown: tuple[int, bool]) -> None:
        for observer in self.observers:
            observer(*shown)
