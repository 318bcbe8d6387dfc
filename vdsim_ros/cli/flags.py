"""The arguments that several commands share."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from vdsim_ros.errors import InputError

Scene = Annotated[
    str,
    Argument(help="A scene file, an .xosc file, or a built-in scene's name.", show_default=False),
]
Output = Annotated[
    Path | None,
    Option(
        "--output",
        "-o",
        metavar="DIR",
        help="The folder for the logs, the summary and the resolved scene.",
    ),
]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace an earlier run in that folder.")]
Duration = Annotated[
    float | None, Option(metavar="S", help="The seconds to run, instead of the scene's duration.")
]
Level = Annotated[
    str | None, Option(metavar="L", help="The dynamics level of every vehicle: K or L1 to L5.")
]
Lugre = Annotated[
    bool | None,
    Option(
        "--lugre/--no-lugre",
        help="Turn the LuGre contact model on or off for every tire.",
        show_default=False,
    ),
]
Settings = Annotated[
    list[str] | None,
    Option(
        "--set",
        metavar="KEY=VALUE",
        help="Change a key, as in terrain.mu=0.5 or ego.chassis.mass=1600.",
    ),
]
Ego = Annotated[
    str | None,
    Option(metavar="NAME", help="The scenario's entity that is our vehicle, or `none`."),
]
Parameters = Annotated[
    list[str] | None,
    Option("--param", metavar="NAME=VALUE", help="Change a parameter that the scenario declares."),
]
Case = Annotated[
    int | None, Option(metavar="N", min=0, help="The case of a parameter distribution, from 0.")
]
With = Annotated[
    str | None,
    Option("--with", metavar="SCENE", help="The scene that gives an .xosc file its ego's keys."),
]
Bag = Annotated[bool, Option("--bag", help="Also record a rosbag2, as bag/ in the run folder.")]
BagFormat = Annotated[
    str | None,
    Option(
        metavar="FORMAT", help="The bag's storage: sqlite3 (the default) or mcap. Implies --bag."
    ),
]
BagCompression = Annotated[
    str | None,
    Option(
        metavar="KIND",
        help="none or zstd. The default is none for sqlite3, and zstd for mcap. Implies --bag.",
    ),
]
ExcludeTopics = Annotated[
    list[str] | None,
    Option(
        "--exclude-topic", metavar="REGEX", help="Topics to leave out of the bag. Implies --bag."
    ),
]
LogFormat = Annotated[
    str | None, Option(metavar="FORMAT", help="The logs' format: csv (the default) or parquet.")
]
RecordTopics = Annotated[
    list[str] | None,
    Option("--record-topic", metavar="REGEX", help="Other nodes' topics to record. Implies --bag."),
]
Command = Annotated[
    list[str] | None,
    Argument(
        metavar="[-- COMMAND...]",
        help="A program to run beside the scene. If it fails, the run fails.",
    ),
]
RealtimeFactor = Annotated[
    float | None,
    Option(
        metavar="F",
        help="Simulated seconds per wall second; 0 is unpaced. The default is 1, or 0 in lockstep.",
    ),
]
Lockstep = Annotated[
    bool | None,
    Option("--lockstep/--no-lockstep", help="Wait for the controllers after each period."),
]
Namespace = Annotated[
    str | None,
    Option(metavar="NS", help="Put every node, topic and service under this ROS namespace."),
]
Rviz = Annotated[bool, Option("--rviz", help="Also start rviz.")]
Web = Annotated[bool, Option("--web", help="Also show the scene in a web page.")]
PORT = 8080
Port = Annotated[
    int, Option(metavar="N", min=0, max=65535, help="The web page's port; 0 takes a free one.")
]


def with_scenario_flags(
    scene: str,
    settings: list[str] | None,
    ego: str | None,
    parameters: list[str] | None,
    case: int | None,
    wrapper: str | None,
) -> tuple[str, list[str]]:
    """Return the scene and the `--set` texts that the flags of a scenario stand for."""
    keys: dict[str, object] = {"ego": ego, "case": case}
    if wrapper is not None:
        if Path(scene).suffix.lower() != ".xosc":
            raise InputError(f"--with is for .xosc files, and {scene} is none")
        scene, keys["file"] = wrapper, scene
    for text in parameters or []:
        name, equals, value = text.partition("=")
        if not (name.strip() and equals):
            raise InputError(f"--param {text}: expected NAME=VALUE, such as Ego_speed_kph=50")
        keys[f"parameters.{name.strip().removeprefix('$')}"] = value
    given = {
        key: json.dumps(each, ensure_ascii=False) for key, each in keys.items() if each is not None
    }
    return scene, [*(f"scenario.{key}={text}" for key, text in given.items()), *(settings or [])]
