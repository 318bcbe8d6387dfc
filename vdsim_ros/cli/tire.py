"""The `vdsim tire` commands, which evaluate and plot a tire's steady forces."""

import math
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from vdsim_ros.errors import InputError

app = typer.Typer(no_args_is_help=True, help="Evaluate and plot tires.")
Settings = Annotated[
    list[str] | None,
    Option(
        "--set", metavar="KEY=VALUE", help="Change a tire's key, as in tir_overrides.LMUY=0.65."
    ),
]


@app.command("eval")
def evaluate(
    tire: Annotated[str, Argument(help="An id, a part's file or a .tir file.", show_default=False)],
    points: Annotated[
        Path,
        Argument(
            help="A CSV file of points, with fz_n, kappa, alpha_rad, gamma_rad, vx_mps.",
            show_default=False,
        ),
    ],
    settings: Settings = None,
) -> None:
    """Print the steady fx_n, fy_n and mz_nm at each point, as CSV. Nothing is mirrored."""
    from vdsim_ros.analysis import tire_study
    from vdsim_ros.spec.scene.options import parse_settings

    columns = tire_study.evaluate(
        tire_study.open_tire(tire, parse_settings(settings or [])), points
    )
    print(*columns, sep=",")
    for row in zip(*columns.values(), strict=True):
        print(*map(float, row), sep=",")


@app.command()
def plot(
    tires: Annotated[
        list[str], Argument(help="Ids, parts' files or .tir files.", show_default=False)
    ],
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE.html", help="The page to write.")
    ] = Path("tires.html"),
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the output file.")] = False,
    loads: Annotated[
        list[float] | None,
        Option("--load", metavar="N", help="A wheel load in newtons to draw at; may be repeated."),
    ] = None,
    camber_deg: Annotated[
        float, Option(metavar="DEG", min=-45, max=45, help="The camber to draw at.")
    ] = 0.0,
    settings: Settings = None,
) -> None:
    """Draw force curves and the combined envelope, with several tires on one chart."""
    from vdsim_ros.analysis.tire_study import open_tire, tire_page
    from vdsim_ros.spec.scene.options import parse_settings

    if not all(0 < load < 1e9 for load in loads or []):
        raise InputError("--load: expected newtons above 0")
    if output.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{output}: the charts are an HTML page; name it .html")
    if output.exists() and not overwrite:
        raise InputError(f"{output}: exists; choose another name with -o, or pass --overwrite")
    opened = {name: open_tire(name, parse_settings(settings or [])) for name in tires}
    tire_page(opened, loads or [], math.radians(camber_deg)).write(output)
    print(output)
