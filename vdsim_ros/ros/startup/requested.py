"""The run and the replay that a `Request` asks for. This needs no ROS."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from vdsim_ros.ros.startup.plan import Request
from vdsim_ros.ros.stop import Stop
from vdsim_ros.runs.folder import new_folder
from vdsim_ros.runs.run import Run
from vdsim_ros.sim.world import World

if TYPE_CHECKING:
    from vdsim_ros.analysis.bags.replay import Replay


def _output(request: Request) -> Path | None:
    return Path(request.output) if request.output else None


def open_replay(request: Request, stack: ExitStack) -> "Replay":
    """Open the replay that the request asks for. Closing `stack` closes the replay's bag."""
    from vdsim_ros.analysis.bags.replay import Replay, open_recording
    from vdsim_ros.topics.bag.reader import BagReader

    bag = stack.enter_context(BagReader(Path(request.replay)))
    recording = open_recording(bag, request.scene or None, request.options)
    return Replay(recording, request.until, request.tolerance, _output(request))


def note_interrupt(run: Run, request: Request, stop: Stop) -> None:
    """Mark a live run as ended by the signal that `stop` has received."""
    run.interrupt(stop.name, request.ends_normally(run.world.scene, stop))


def begin_run(world: World, request: Request) -> Run:
    """Return the request's run, in a new folder if it asks for files but names no folder."""
    request.run_options.check()
    wants_files = request.bag or request.log_format
    output = _output(request) or (new_folder(world.scene) if wants_files else None)
    return Run(world, output, request.overwrite, request.bag, request.run_options)
