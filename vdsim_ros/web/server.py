"""Building the web application from its routes and pages, and serving it."""

import logging
import re
import socket
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException

from vdsim_ros import __version__
from vdsim_ros.errors import Conflict, InputError, NotFound, SimulationError, VdsimError
from vdsim_ros.gc_control import importing
from vdsim_ros.runs.run import Run
from vdsim_ros.sim.world import World
from vdsim_ros.spec.catalog.index import saved_scenes
from vdsim_ros.spec.catalog.usage import Item
from vdsim_ros.web import pages
from vdsim_ros.web.api import catalog_routes, scene_routes
from vdsim_ros.web.editing.drafts import edits_of, latest_scene, under_a_free_name
from vdsim_ros.web.editing.edits import Edits
from vdsim_ros.web.guard import Guard, is_loopback, refusal
from vdsim_ros.web.item_routes import item_routes
from vdsim_ros.web.live import Judged, Shown, live_routes
from vdsim_ros.web.session import FIRST_SCENE, WorkbenchSession
from vdsim_ros.web.store import Draft, draft_from_path, open_draft
from vdsim_ros.web.view.assist_counts import AssistCounts
from vdsim_ros.web.view.live_run import verdict_so_far

LOOPBACK = "127.0.0.1"
_log = logging.getLogger(__name__)
_PROBLEM = re.compile(r"(?:(?P<file>.+?): (?:(?P<field>[\w.\[\]-]+): )?)?(?P<cause>.*)")


def _problems(error: Exception) -> Iterator[tuple[str, str]]:
    """Yield the field and the cause of each `file: key: cause` line of an error.

    In a line without a key, the file is the field.
    """
    for line in str(error).splitlines():
        if found := _PROBLEM.fullmatch(line):
            yield found["field"] or found["file"] or "", found["cause"]


def _refuse(request: Request, error: Exception) -> JSONResponse:
    """Turn an exception into an error response."""
    if isinstance(error, RequestValidationError):
        found = [(each["loc"][1:] or each["loc"], each["msg"]) for each in error.errors()]
        return refusal(422, [(".".join(map(str, location)), why) for location, why in found])
    if isinstance(error, HTTPException):
        return refusal(error.status_code, [("request", error.detail)])
    status = 404 if isinstance(error, NotFound) else 409 if isinstance(error, Conflict) else 422
    return refusal(status, _problems(error))


def _application(
    shown: Shown,
    host: str,
    names: Sequence[str],
    counts: AssistCounts | None = None,
    judged: Judged = lambda: None,
) -> FastAPI:
    app: FastAPI = FastAPIOffline(
        title="vdsim_ros",
        version=__version__,
        docs_url="/api/docs",
        redoc_url=None,
        openapi_url="/api/openapi.json",
    )
    for kind in (VdsimError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _refuse)
    app.add_middleware(Guard, host=host, names=names)
    app.include_router(live_routes(shown, counts, judged))
    return app


def api(session: WorkbenchSession, host: str = LOOPBACK, names: Sequence[str] = ()) -> FastAPI:
    """Return the application without the pages, of which a process can have only one set."""
    app = _application(lambda: session.now.player, host, names)
    app.include_router(catalog_routes)
    app.include_router(scene_routes(session))
    app.include_router(item_routes(session))
    return app


def _first_session(scene: str | None) -> WorkbenchSession:
    """Open the named scene or file, or else the scene worked on last, or else a built-in one.

    The pages edit its draft, even an invalid one. The view then shows another scene in its place.
    """
    if scene and scene not in saved_scenes() and {".", "/"} & set(scene):
        draft = draft_from_path(Path(scene))
        draft = draft if draft.revision else under_a_free_name(draft)
        return _session_of(edits_of(Item("scene", draft.name), draft), lambda: draft)
    if scene:
        if not (edits := edits_of(Item("scene", scene))).unsaved:
            open_draft(scene)  # its draft may have outlasted a file that is gone or unreadable
        return _session_of(edits, partial(open_draft, scene))
    try:
        edits = edits_of(Item("scene", latest_scene() or FIRST_SCENE))
    except VdsimError as error:
        _log.warning("the last scene cannot be opened: %s", error)
        edits = edits_of(Item("scene", FIRST_SCENE))
    return _session_of(edits, partial(open_draft, FIRST_SCENE))


def _session_of(edits: Edits, stand_in: Callable[[], Draft]) -> WorkbenchSession:
    try:
        session = WorkbenchSession(edits.draft)
    except VdsimError as error:
        session = WorkbenchSession(stand_in())
        _log.warning("the draft of %s has an error, so it is not played: %s", edits.name, error)
    if edits.unsaved and edits.is_stored:
        _log.warning("%s is open with unsaved changes, which `vdsim run` does not use", edits.name)
    session.edits = edits
    return session


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except socket.gaierror as error:
        raise InputError(f"--host {host}: {error.strerror}") from None
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise SimulationError(f"cannot listen on {host}:{port}: {cause}; try --port") from None


def _server(app: FastAPI, listener: socket.socket) -> uvicorn.Server:
    host, port = listener.getsockname()[:2]
    if not is_loopback(host):
        _log.warning("there is no login: whoever reaches %s can read and change your data", host)
    _log.info("the workbench is at http://%s:%d", f"[{host}]" if ":" in host else host, port)
    config = uvicorn.Config(
        app, log_level="warning", timeout_graceful_shutdown=2, ws_per_message_deflate=False
    )
    return uvicorn.Server(config)


def serve(scene: str | None, host: str, port: int, names: Sequence[str]) -> None:
    """Serve the workbench until Ctrl-C. `names` are further host names to accept."""
    with _listen(host, port) as listener:
        with importing():  # or each full collection would hold up several frames of the view
            session = _first_session(scene)
            pages.add_workbench(app := api(session, host, names), session)
        with suppress(KeyboardInterrupt):
            _server(app, listener).run([listener])
        session.now.player.pause()


@contextmanager
def watching(world: World, port: int) -> Iterator[Callable[..., None]]:
    """Within this block, serve a page that shows a world which the caller steps.

    The server only reads the world, from a thread of its own. Call the function that this yields
    after each tick, so that the page also shows an assist that acts between two frames.
    Pass it the world's `Run`, if the page is to show the verdict.
    """
    counts = AssistCounts()
    judged: Run | None = None

    def after_tick(run: Run | None = None) -> None:
        nonlocal judged
        judged = run
        counts.add_present(world.active)

    with _listen(LOOPBACK, port) as listener:
        app = _application(
            lambda: world, LOOPBACK, (), counts, lambda: verdict_so_far(judged) if judged else None
        )
        pages.add_watcher(app, world.scene.name)
        server = _server(app, listener)
        thread = threading.Thread(target=server.run, args=([listener],), name="web", daemon=True)
        thread.start()
        while thread.is_alive() and not server.started:  # so that starting delays no tick
            thread.join(0.02)
        try:
            yield after_tick
        finally:
            server.should_exit = True
            thread.join(5)
