"""The arguments that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Scene = Annotated[
    str, Argument(help="A scene file, or a built-in scene's name.", show_default=False)
]
Output = Annotated[
    Path | None,
    Option(
        "--output",
        "-o",
        metavar="DIR",
        help="The folder for the CSV logs, the summary and the resolved scene.",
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
Bag = Annotated[bool, Option("--bag", help="Also record a rosbag2, as bag/ in the run folder.")]
BagFormat = Annotated[
    str | None,
    Option(
        metavar="FORMAT", help="The bag's storage: sqlite3 (the default) or mcap. Implies --bag."
    ),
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
