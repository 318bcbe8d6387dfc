"""The plan of the processes that a scene or a bag needs.

The launch files and `vdsim up` both start this plan.
"""

import hashlib
import json
import os
import re
import shlex
import shutil
import signal
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from vdsim_ros.errors import InputError, SimulationError
from vdsim_ros.folders import cache_folder, file_errors, share_folder, write_atomically
from vdsim_ros.ros.namespace import checked
from vdsim_ros.ros.startup.installing import RVIZ
from vdsim_ros.ros.stop import PARENT_GONE, Stop
from vdsim_ros.runs.options import RunOptions
from vdsim_ros.spec.scene.keys import Scene
from vdsim_ros.spec.scene.options import Options, bag_storage, parse_settings
from vdsim_ros.spec.scene.resolve import load_scene
from vdsim_ros.topics.graph import ACTOR_MARKERS, CLOCK, MARKERS, OCCUPANCY, TF, TF_STATIC, Topic
from vdsim_ros.topics.wiring import check_wiring

PACKAGE = "vdsim_ros"


@dataclass(frozen=True)
class Request:
    """The flags of `vdsim up`."""

    scene: str
    output: str | None = None
    overwrite: bool = False
    realtime_factor: float | None = None
    duration: float | None = None
    level: str | None = None
    lugre: bool | None = None
    settings: Sequence[str] = ()
    rviz: bool = False
    lockstep: bool | None = None
    command: Sequence[str] = ()
    bag: str | None = None
    """If this names a storage, sqlite3 or mcap, a bag is recorded in it."""
    record_topics: Sequence[str] = ()
    replay: str = ""
    """This bag is simulated again first, with `until` and `tolerance`."""
    until: float | None = None
    tolerance: float = 0.0
    web_port: int | None = None
    namespace: str = ""
    """Every node, topic and service of the scene goes under this namespace, such as `/left`."""
    unattended: bool = False
    """Whether the run fails, as a sweep's case does, unless its controllers drive it to its end."""
    log_format: str | None = None
    bag_compression: str | None = None
    exclude_topics: Sequence[str] = ()

    @property
    def run_options(self) -> RunOptions:
        """The flags that say how the logs and the bag are written."""
        return RunOptions(self.log_format, self.bag_compression, self.exclude_topics)

    @property
    def arguments(self) -> tuple[str, str]:
        """The arguments of `vdsim` for the world's process. Each other process adds its name."""
        return "fleet", json.dumps(asdict(self))

    @property
    def options(self) -> Options:
        """The flags that change the scene as it is loaded."""
        settings = parse_settings(self.settings)
        return Options(self.duration, self.level, self.lugre, settings, self.lockstep)

    def ends_normally(self, scene: Scene, stop: Stop) -> bool:
        """Tell whether the signal that was received is the normal end of this run.

        Ctrl-C is the normal end of a run that gives no verdict. So is any other signal, unless the
        user's command had yet to give its result, or the parent process has been killed.
        """
        if gives_verdict(scene):
            return False
        return stop.signal == signal.SIGINT or not (self.command or stop.signal == PARENT_GONE)


@dataclass(frozen=True)
class Playback:
    """The flags of `vdsim replay --publish`."""

    bag: str
    realtime_factor: float = 1.0
    until: float | None = None
    loop: bool = False
    rviz: bool = False
    namespace: str = ""


@dataclass(frozen=True)
class Process:
    """One process to start, as an executable of a ROS package."""

    package: str
    executable: str
    arguments: tuple[str, ...]
    essential: bool
    """The launch ends when an essential process does, and takes its exit status."""


def from_launch_arguments(arguments: Mapping[str, str]) -> Request | Playback:
    """Parse the arguments of scene.launch.py to a request, or replay.launch.py's to a playback."""

    def switch(name: str) -> bool:
        meanings = {"true": True, "1": True, "false": False, "0": False}
        if arguments[name].lower() not in meanings:
            raise InputError(f"{name}:={arguments[name]}: expected true or false")
        return meanings[arguments[name].lower()]

    def number(name: str) -> float:
        try:
            return float(arguments[name])
        except ValueError:
            raise InputError(f"{name}:={arguments[name]}: expected a number") from None

    def words(name: str) -> list[str]:
        try:
            return shlex.split(arguments[name])
        except ValueError as error:
            raise InputError(f"{name}:={arguments[name]}: {error}") from None

    namespace = checked(arguments.get("namespace", ""))
    if "bag" in arguments:
        bag = os.path.expanduser(arguments["bag"])
        until = number("until") if arguments["until"] else None
        factor = number("realtime_factor")
        return Playback(bag, factor, until, switch("loop"), switch("rviz"), namespace)
    topics = arguments["record_topic"].split()
    options = RunOptions(
        arguments["log_format"] or None,
        arguments["bag_compression"] or None,
        arguments["exclude_topic"].split(),
    )
    wants_bag = switch("record") or bool(topics) or options.implies_bag
    return Request(
        **asdict(options),
        bag=bag_storage(wants_bag, arguments["bag_format"] or None),
        record_topics=topics,
        scene=arguments["scene"],
        output=os.path.expanduser(arguments["output"]) or None,
        overwrite=switch("overwrite"),
        realtime_factor=number("realtime_factor") if arguments["realtime_factor"] else None,
        duration=number("duration") if arguments["duration"] else None,
        level=arguments["level"] or None,
        lugre=switch("lugre") if arguments["lugre"] else None,
        settings=words("set"),
        lockstep=switch("lockstep") if arguments["lockstep"] else None,
        command=words("command"),
        rviz=switch("rviz"),
        namespace=namespace,
    )


def _check_amount(name: str, value: float | None) -> None:
    if not 0 <= (value or 0) < float("inf"):
        raise InputError(f"{name}: expected 0 or more, got {value}")


def _rviz(config: Path, sim_time: bool, namespace: str, *topics: Topic) -> Process:
    """Return rviz's process. In a namespace, TF, the clock and `topics` are remapped into it."""
    rules = [f"{each.name}:={namespace}{each.name}" for each in (TF, TF_STATIC, CLOCK, *topics)]
    remaps = [word for rule in (f"__ns:={namespace}", *rules) for word in ("-r", rule) if namespace]
    settings = "-p", f"use_sim_time:={str(sim_time).lower()}", *remaps
    return Process(RVIZ, RVIZ, ("-d", str(config), "--ros-args", *settings, "--"), False)


def _rviz_file(scene: Scene, namespace: str) -> Path:
    """Write the scene's rviz configuration to the cache, and return its path.

    The file is named after its content, so what a user saves in rviz holds until the scene changes.
    """
    from vdsim_ros.topics.rviz.config import rviz_config

    text = rviz_config(scene, namespace).encode()
    path = cache_folder("rviz") / f"{scene.name[:50]}-{hashlib.sha256(text).hexdigest()[:8]}.rviz"
    if not path.exists():
        with file_errors(path, SimulationError):
            write_atomically(path, text)
    return path


def plan_playback(playback: Playback) -> list[Process]:
    """Return the processes that play a bag. A bad bag is refused before anything starts."""
    from vdsim_ros.topics.bag.reader import BagReader

    _check_amount("realtime factor", playback.realtime_factor)
    _check_amount("until", playback.until)
    with BagReader(Path(playback.bag)) as bag:
        player = Process(PACKAGE, "vdsim", ("play", json.dumps(asdict(playback))), essential=True)
        config = share_folder() / "rviz" / "vdsim.rviz"
        shown = MARKERS, ACTOR_MARKERS, OCCUPANCY
        viewer = _rviz(config, bool(bag.on(CLOCK)), playback.namespace, *shown)
        return [player, viewer] if playback.rviz else [player]


def gives_verdict(scene: Scene) -> bool:
    """Tell whether a scene has a duration, an expectation, or an event that ends the run."""
    ends = any(action.end for event in scene.events for action, _ in event.actions)
    return scene.clock.duration is not None or bool(scene.expect) or ends


def worker_names(scene: Scene) -> list[str]:
    """Return the names of the further processes that step some of a scene's vehicles."""
    return list(dict.fromkeys(spec.rig.process for spec in scene.fleet if spec.rig.process))


def plan(request: Request) -> list[Process]:
    """Return the world's process, its workers and any rviz. A bad scene is refused first."""
    _check_amount("realtime factor", request.realtime_factor)
    request.run_options.check()
    for pattern in request.record_topics:
        try:
            re.compile(pattern)
        except re.error as error:
            raise InputError(
                f"--record-topic {pattern}: not a regular expression: {error}"
            ) from None
    scene = load_scene(request.scene, request.options)
    check_wiring(scene.fleet)
    if scene.lockstep and not scene.fleet:
        raise InputError(
            f"{request.scene}: lockstep waits for a vehicle's controller, but every entity is an "
            "actor; name an ego, or turn lockstep off"
        )
    if request.unattended and not (scene.lockstep and scene.clock.duration):
        raise InputError("--unattended needs lockstep and a duration")
    if request.command and not shutil.which(request.command[0]):
        raise InputError(f"{request.command[0]}: no such program, or it is not executable")
    arguments = request.arguments
    processes = [Process(PACKAGE, "vdsim", arguments, essential=True)]
    processes += [
        Process(PACKAGE, "vdsim", (*arguments, name), essential=False)
        for name in worker_names(scene)
    ]
    if request.rviz:
        config = _rviz_file(scene, request.namespace)
        processes.append(_rviz(config, not scene.wall_clock, request.namespace))
    return processes
