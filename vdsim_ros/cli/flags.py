"""The arguments that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Scene = Annotated[
    str, Argument(help="A scene file, or a built-in scene's name.", show_default=False)
]
Output = Annotated[
    Path | None,
    Option("--output", "-o", metavar="DIR", help="For the CSV logs, summary and resolved scene."),
]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace an earlier run in that folder.")]
Duration = Annotated[float | None, Option(metavar="S", help="Seconds, instead of the scene's.")]
Level = Annotated[str | None, Option(metavar="L", help="K or L1 to L5, for every vehicle.")]
Lugre = Annotated[
    bool | None,
    Option("--lugre/--no-lugre", help="LuGre contact on every tire.", show_default=False),
]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Such as terrain.mu=0.5 or ego.chassis.mass=1600."),
]
Bag = Annotated[bool, Option("--bag", help="Also record a rosbag2, as bag/ in the run folder.")]
BagFormat = Annotated[
    str | None, Option(metavar="FORMAT", help="sqlite3 (the default) or mcap. Implies --bag.")
]
RecordTopics = Annotated[
    list[str] | None,
    Option("--record-topic", metavar="REGEX", help="Other nodes' topics to record. Implies --bag."),
]
Command = Annotated[
    list[str] | None,
    Argument(metavar="[-- COMMAND...]", help="Runs beside the scene; its failure is the run's."),
]
RealtimeFactor = Annotated[
    float | None,
    Option(
        metavar="F", help="Simulated seconds per wall second; 0 is unpaced. 1, or 0 in lockstep."
    ),
]
Lockstep = Annotated[
    bool | None,
    Option("--lockstep/--no-lockstep", help="Wait for the controllers after each period."),
]
Namespace = Annotated[
    str | None, Option(metavar="NS", help="Put every node, topic and service under it.")
]
Rviz = Annotated[bool, Option("--rviz", help="Also start rviz.")]
Web = Annotated[bool, Option("--web", help="Also show the scene in a web page.")]
PORT = 8080
Port = Annotated[
    int, Option(metavar="N", min=0, max=65535, help="Of the page; 0 takes a free one.")
]
