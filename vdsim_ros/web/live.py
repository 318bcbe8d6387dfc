"""The WebSocket that sends frames to a page's 3D view and receives its keyboard input."""

import asyncio
import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Body, Response, WebSocket, WebSocketDisconnect
from fastapi.responses import HTMLResponse
from pydantic import Field
from pydantic_core import to_json

from vdsim_ros.errors import NotFound
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.sim.traffic.actor import Actor
from vdsim_ros.sim.traffic.actor_set import ALWAYS_REPORTED
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.sim.world import World
from vdsim_ros.web import drawing
from vdsim_ros.web.player import Player
from vdsim_ros.web.view.assist_counts import AssistCounts
from vdsim_ros.web.view.live_run import Verdict
from vdsim_ros.web.view.returns import DrawnReturns
from vdsim_ros.web.view.tiles import is_tiled, tiles_of

RATE = 30.0
"""The frames that are sent per second."""
_RETRY = 0.01  # s
_RETURNS_PERIOD = 0.1  # s between two messages of sensors' returns
Shown = Callable[[], Player | World]
"""A function that returns what to show now. A bare `World` is stepped elsewhere and only read."""
Judged = Callable[[], Verdict | None]
"""A function that returns the verdict so far of a bare `World`, if it has one."""
_MOST_TILES = 256  # in one request
_Metres = Annotated[float, Field(ge=-1e9, le=1e9)]
_Tile = tuple[_Metres, _Metres, Annotated[float, Field(gt=0, le=1e9)]]


def _world_of(shown: Player | World) -> World:
    return shown.simulation if isinstance(shown, Player) else shown


def _verdict_of(shown: Player | World, judged: Judged) -> Verdict | None:
    return shown.verdict if isinstance(shown, Player) else judged()


async def _send(socket: WebSocket, message: dict[str, Any]) -> None:
    """Send JSON, with an encoder that is several times as fast as Python's own."""
    await socket.send_text(to_json(message).decode())


def status(shown: Player | World) -> dict[str, Any]:
    """Return the time and duration, and for a `Player` also its state."""
    world = _world_of(shown)
    clock = {"time": world.time, "duration": world.scene.clock.duration}
    if not isinstance(shown, Player):
        return clock
    state = {"playing": shown.playing, "factor": shown.factor, "problem": shown.problem}
    duration = clock["duration"] or world.scene.batch_duration
    return clock | state | {"duration": duration, "ended": shown.ending}


def _actors_of(world: World) -> tuple[tuple[Actor, ...], Doubles]:
    """Return the present actors and a copy of their signals, while another thread steps."""
    while True:
        present, signals = world.actors.present, world.actors.signals.copy()
        if len(present) == len(signals) and present is world.actors.present:
            return present, signals
        time.sleep(0)  # that thread is between the two, as it adds or removes an actor


async def _send_frames(
    socket: WebSocket, shown: Shown, of_world: AssistCounts, judged: Judged
) -> None:
    """Send the scenery, the shapes of what moves, the verdict and the frame as they change."""
    sent_world: World | None = None
    sent_cars: list[Car] = []
    sent_actors: drawing.DrawnActors | None = None
    sent_frame: dict[str, Any] = {}
    sent_verdict: Verdict | None = None
    due = time.monotonic()
    while True:
        current = shown()
        world = _world_of(current)
        cars = list(world.cars.values())
        if world is not sent_world:
            scenery = await asyncio.to_thread(drawing.scenery, world.environment, cars)
            await _send(socket, {"scenery": scenery})
            sent_actors = None
        if world is not sent_world or cars != sent_cars:
            fleet = list(map(drawing.looks, cars))
            await _send(socket, {"fleet": fleet, "layout": drawing.LAYOUT})
            sent_world, sent_cars, sent_frame = world, cars, {}
        present, signals = _actors_of(world)
        news: dict[str, Any] = {}
        # the actors' shapes go with their first poses, so that the two always agree
        if sent_actors is None or present is not sent_actors.present:
            sent_actors = drawing.DrawnActors(present, world.terrain)
            news = {"actors": sent_actors.looks()}
        if (verdict := _verdict_of(current, judged)) != sent_verdict:
            news["verdict"] = sent_verdict = verdict
        frame = status(current) | {"rows": drawing.rows(cars), "leads": drawing.leads(cars)}
        counts = current.assist_counts if isinstance(current, Player) else of_world
        frame["assisted"] = [counts.of(car) for car in cars]
        frame["poses"] = sent_actors.poses(signals) if present else []
        if news or frame != sent_frame:
            await _send(socket, news | {"frame": (sent_frame := frame)})
        elif frame.get("playing") and time.monotonic() < due + 1 / RATE:
            await asyncio.sleep(_RETRY)  # the player's thread is late, and may yet move on
            continue
        due = max(due + 1 / RATE, time.monotonic() - 1 / RATE)  # one late frame is made up for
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
        world = _world_of(shown())
        if (car := world.cars.get(watched.name)) is None:
            drawn, returns = None, []
        elif drawn is None or drawn.car is not car or world.ticks != sent_tick:
            if drawn is None or drawn.car is not car:
                drawn = await asyncio.to_thread(DrawnReturns, car)
            sent_tick = world.ticks
            returns = await asyncio.to_thread(drawn.points, world, *_actors_of(world))
        if returns != sent:
            await _send(socket, {"returns": (sent := returns)})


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


def _add_ground_routes(router: APIRouter, shown: Shown) -> None:
    """Add the routes by which a page asks about the ground."""

    @router.post("/api/live/ground/tiles", include_in_schema=False)
    def ground_tiles(squares: Annotated[list[_Tile], Body(max_length=_MOST_TILES)]) -> Response:
        if not is_tiled(terrain := _world_of(shown()).terrain):
            raise NotFound("terrain: only a heightmap or a mesh has tiles")
        tiles = [to_json(tiles_of(terrain).tile(*square)) for square in squares]
        return Response(b"[%s]" % b",".join(tiles), media_type="application/json")

    @router.get("/api/live/ground/height", include_in_schema=False)
    def ground_height(x: _Metres, y: _Metres, below: _Metres) -> float | None:
        height = float(_world_of(shown()).terrain.sample(x, y, below)[0])
        return height if math.isfinite(height) else None


def live_routes(
    shown: Shown, counts: AssistCounts | None = None, judged: Judged = lambda: None
) -> APIRouter:
    """Return the routes that give the live state: once as JSON, or as a stream of frames.

    Whoever steps a bare `World` keeps the `counts` for it, and has it `judged`.
    """
    router = APIRouter(tags=["live"])
    _add_ground_routes(router, shown)

    @router.get("/api/live/report.html", response_class=HTMLResponse)
    def run_report() -> HTMLResponse:
        """Return the report of the run that is being played, as far as it has come."""
        if not isinstance(player := shown(), Player):
            raise NotFound("report: `vdsim up` writes it at its end, into the folder of -o")
        return HTMLResponse(player.report(), headers={"Cache-Control": "no-store"})

    @router.get("/api/live")
    def live_state() -> dict[str, Any]:
        """Return the time, all signals of vehicles and actors, fired events and the verdict."""
        now = shown()
        world = _world_of(now)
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
            "verdict": _verdict_of(now, judged),
        }

    @router.websocket("/api/live/frames")
    async def frames(socket: WebSocket) -> None:
        await socket.accept()
        watched = _Watched()
        jobs = (
            _send_frames(socket, shown, counts or AssistCounts(), judged),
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
