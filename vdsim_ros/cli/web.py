"""The `vdsim web` command, which serves the workbench and the REST API."""

from importlib.util import find_spec
from typing import Annotated

from typer import Argument, Option

from vdsim_ros.cli import flags
from vdsim_ros.errors import SimulationError


def require_web_extra() -> None:
    """Fail with the command that installs the `web` extra, if that is missing."""
    if not all(map(find_spec, ("fastapi_offline", "nicegui"))):
        raise SimulationError(
            'the workbench needs NiceGUI; run `pip install ".[web]"` in the vdsim_ros folder'
        )


def web(
    scene: Annotated[
        str | None,
        Argument(help="A scene's name or file, or a .xosc file; by default the last saved scene."),
    ] = None,
    port: flags.Port = flags.PORT,
    host: Annotated[str, Option(help="The address to listen on. There is no login.")] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A further host name that the server accepts in requests."),
    ] = None,
) -> None:
    """Serve the workbench and the REST API: build vehicles and scenes, and watch them drive."""
    require_web_extra()
    from vdsim_ros.web.server import serve

    serve(scene, host, port, allow_host or ())
