"""The WebSocket that sends frames to a page's 3D view and receives its keyboard input."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from fastapi import APIRouter, WebSocket, WebSocketDisconnect

from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.sim.traffic.actor import Actor
from vdsim_ros.sim.traffic.actor_set import ALWAYS_REPORTED
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.sim.world import World
from vdsim_ros.web import drawing
from vdsim_ros.web.view.assist_counts import AssistCounts
from vdsim_ros.web.player import Player
from vdsim_ros.web.view.returns import DrawnReturns

RATE = 30.0
"""The frames that are sent per second."""
_RETURNS_PERIOD = 0.1  # s between two messages of sensors' returns
Shown = Callable[[], Player | World]
"""A function that returns what to show now. A bare `World` is stepped elsewhere and only read."""


def status(shown: Player | World) -> dict[str, Any]:
    """Return the time and duration, and for a `Player` also its state."""
    world = shown.simulation if isinstance(shown, Player) else shown
    clock = {"time": world.time, "duration": world.scene.clock.duration}
    if not isinstance(shown, Player):
        return clock
    state = {"playing": shown.playing, "factor": shown.factor, "problem": shown.problem}
    return clock | state | {"ended": shown.ending}


def _actors_of(world: World) -> tuple[tuple[Actor, ...], Doubles]:
    """Return the present actors and a copy of their signals, while another thread steps."""
    while True:
        present, signals = world.actors.present, world.actors.signals.copy()
        if len(present) == len(signals) and present is world.actors.present:
            return present, signals
        time.sleep(0)  # that thread is between the two, as it adds or removes an actor


async def _send_frames(socket: WebSocket, shown: Shown, of_world: AssistCounts) -> None:
    """Send the scenery, the fleet's and the actors' shapes and the frame, whenever each changes."""
    sent_world: World | None = None
    sent_cars: list[Car] = []
    sent_actors: drawing.DrawnActors | None = None
    sent_frame: dict[str, Any] = {}
    due = time.monotonic()
    while True:
        current = shown()
        world = current.simulation if isinstance(current, Player) else current
        cars = list(world.cars.values())
        if world is not sent_world:
            scenery = await asyncio.to_thread(drawing.scenery, world.environment, cars)
            await socket.send_json({"scenery": scenery})
            sent_actors = None
        if world is not sent_world or cars != sent_cars:
            fleet = list(map(drawing.looks, cars))
            await socket.send_json({"fleet": fleet, "layout": drawing.LAYOUT})
            sent_world, sent_cars, sent_frame = world, cars, {}
        present, signals = _actors_of(world)
        news = {}  # the actors' shapes go with their first poses, so that the two always agree
        if sent_actors is None or present is not sent_actors.present:
            sent_actors = drawing.DrawnActors(present, world.terrain)
            news = {"actors": sent_actors.looks()}
        frame = status(current) | {"rows": drawing.rows(cars), "leads": drawing.leads(cars)}
        counts = current.assist_counts if isinstance(current, Player) else of_world
        frame["assisted"] = [counts.of(car) for car in cars]
        frame["poses"] = sent_actors.poses(signals) if present else []
        if news or frame != sent_frame:
            await socket.send_json(news | {"frame": (sent_frame := frame)})
        due = max(due + 1 / RATE, time.monotonic())
        await asyncio.sleep(due - time.monotonic())


@dataclass
class _Watched:
    """The name of the vehicle whose sensors' returns a page shows, or an empty text."""

    name: str = ""


async def _send_returns(socket: WebSocket, shown: Shown, watched: _Watched) -> None:
    """Send the watched vehicle's returns whenever they change. Without one, nothing is measured."""
    drawn: DrawnReturns | None = None
    sent: list[dict[str, Any]] = []
    sent_tick = -1
    while True:
        await asyncio.sleep(_RETURNS_PERIOD)
        current = shown()
        world = current.simulation if isinstance(current, Player) else current
        if (car := world.cars.get(watched.name)) is None:
            drawn, returns = None, []
        elif drawn is None or drawn.car is not car or world.ticks != sent_tick:
            if drawn is None or drawn.car is not car:
                drawn = await asyncio.to_thread(DrawnReturns, car)
            sent_tick = world.ticks
            returns = await asyncio.to_thread(drawn.points, world, *_actors_of(world))
        if returns != sent:
            await socket.send_json({"returns": (sent := returns)})


async def _take_keys(socket: WebSocket, shown: Shown, watched: _Watched) -> None:
    """Pass each message's pressed keys on to the player, or note whose returns it asks for."""
    held: tuple[Player, str] | None = None
    try:
        while True:
            with suppress(ValueError, KeyError, TypeError):  # such as a vehicle that has gone
                message = await socket.receive_json()
                if "returns" in message:
                    watched.name = str(message["returns"])
                elif isinstance(player := shown(), Player):
                    player.hold(message["vehicle"], frozenset(message["keys"]))
                    held = player, message["vehicle"]
    finally:
        if held:  # release the keys of a page that has closed
            held[0].hold(held[1], ())


def live_routes(shown: Shown, counts: AssistCounts | None = None) -> APIRouter:
    """Return the routes that give the live state: once as JSON, or as a stream of frames.

    Whoever steps a bare `World` keeps the `counts` for it.
    """
    router = APIRouter(tags=["live"])

    @router.get("/api/live")
    def live_state() -> dict[str, Any]:
        """Return the time, every signal of every vehicle and actor, and when events have fired."""
        now = shown()
        world = now.simulation if isinstance(now, Player) else now
        cars, (present, signals) = list(world.cars.values()), _actors_of(world)
        actors = {
            actor.name: {
                "kind": actor.spec.keys.kind,
                **dict(zip(ALWAYS_REPORTED, row, strict=False)),
            }
            for actor, row in zip(present, signals.tolist(), strict=True)
        }
        states = {car.name: dict(zip(car.signals, car.row().tolist(), strict=True)) for car in cars}
        return status(now) | {
            "vehicles": states,
            "actors": actors,
            "events": world.scenario.storyboard.fired,
        }

    @router.websocket("/api/live/frames")
    async def frames(socket: WebSocket) -> None:
        await socket.accept()
        watched = _Watched()
        jobs = (
            _send_frames(socket, shown, counts or AssistCounts()),
            _send_returns(socket, shown, watched),
            _take_keys(socket, shown, watched),
        )
        tasks = list(map(asyncio.create_task, jobs))
        try:
            with suppress(WebSocketDisconnect):
                await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()

    return router
