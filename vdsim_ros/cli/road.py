"""The `vdsim road` commands, which show a road map and convert points on it."""

import csv
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from vdsim_ros.cli.console import print_columns, say
from vdsim_ros.errors import InputError
from vdsim_ros.folders import file_errors

if TYPE_CHECKING:
    from vdsim_ros.spec.scene.road import RoadKeys

app = typer.Typer(no_args_is_help=True, help="Show road maps, and convert points on them.")
Road = Annotated[
    str,
    Argument(help="A built-in name, an OpenDRIVE .xodr or a Lanelet2 .osm.", show_default=False),
]
MapOrigin = Annotated[
    str | None,
    Option(
        "--origin",
        metavar="LAT,LON",
        help="The place in degrees at which a Lanelet2 map's x and y are 0, as a scene's `origin`.",
    ),
]


def _load(road: str, origin: str | None) -> "RoadKeys":
    """Return the keys that a scene with this `road` and `origin` would have."""
    from vdsim_ros.spec.core.keys import validate
    from vdsim_ros.spec.core.source import Source, from_python
    from vdsim_ros.spec.scene.obstacles import Origin
    from vdsim_ros.spec.scene.road import load_road

    written = Source(road, "ROAD")
    if origin is None:
        keys = load_road(written)
        try:
            keys.read()  # the map is kept for the next call
        except InputError as error:
            if "`origin:" not in str(error):  # the reader's advice is for a scene
                raise
            raise InputError(f"{error}. Here, give the origin as --origin LAT,LON") from None
        return keys
    try:
        lat, lon = map(float, origin.split(","))
    except ValueError:
        raise InputError(f"--origin: expected LAT,LON such as 49,8.4, got {origin!r}") from None
    place = validate(Origin, from_python({"lat": lat, "lon": lon}, Source(None, "--origin")))
    keys = load_road(written, place)
    if keys == load_road(written):
        cause = "its map_projector_info.yaml comes first" if keys.projector else "it is OpenDRIVE"
        say("warning", f"--origin has no effect on {road}, since {cause}")
    return keys


@app.command()
def show(
    road: Road,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="FILE.html",
            help="The page to write; by default the map's name with .html, in this folder.",
        ),
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the output file.")] = False,
    origin: MapOrigin = None,
) -> None:
    """List a map's lanes, and draw a plan with their ids and directions."""
    from vdsim_ros.analysis.roads.listing import describe_map, lane_table
    from vdsim_ros.analysis.roads.map_page import map_page

    if output and output.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{output}: the plan is an HTML page; name it .html")
    road_map = _load(road, origin).read()
    target, page = output or Path(f"{road_map.path.stem}.html"), map_page(road_map)
    with file_errors(target):
        if target.exists() and not overwrite and target.read_bytes() != page.content():
            raise InputError(f"{target}: exists; choose another name with -o, or pass --overwrite")
    page.write(target)
    if road_map.warning:
        say("warning", road_map.warning)
    print_columns(lane_table(road_map))
    print(f"\n{describe_map(road_map)}\n{target}")


@app.command("eval")
def evaluate(
    road: Road,
    points: Annotated[
        Path,
        Argument(help="A CSV file with road,lane,s or lanelet,s, or with x,y.", show_default=False),
    ],
    origin: MapOrigin = None,
) -> None:
    """Print x,y,z,width of each lane's centre as CSV, or the lane, s and offset of each x,y."""
    from vdsim_ros.analysis.roads.points import convert_points
    from vdsim_ros.sim.environment.roads.network import road_network

    rows = convert_points(road_network(_load(road, origin)), points)
    csv.writer(sys.stdout, lineterminator="\n").writerows(rows)
