"""The `vdsim export` commands, which write a vehicle for other programs."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from vdsim_ros.errors import InputError

app = typer.Typer(no_args_is_help=True, help="Write a vehicle for other programs.")


@app.command()
def fmu(
    blueprint: Annotated[str, Argument(help="A blueprint's id or file.", show_default=False)],
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE.fmu", help="The FMU to write.")
    ] = Path("vehicle.fmu"),
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the output file.")] = False,
    level: Annotated[
        str | None, Option(metavar="L", help="The dynamics level: K or L1 to L5.")
    ] = None,
    settings: Annotated[
        list[str] | None,
        Option(
            "--set",
            metavar="KEY=VALUE",
            help="Change a part's key or a parameter, as in chassis.mass=1600 or start.speed=20.",
        ),
    ] = None,
    include_tir: Annotated[
        bool, Option("--include-tir", help="Put your .tir files into the FMU, for all to read.")
    ] = False,
    external_tir: Annotated[
        bool, Option("--external-tir", help="Have the FMU read your .tir files where it runs.")
    ] = False,
) -> None:
    """Write an FMI 2.0 co-simulation unit. It needs Python and vdsim_ros where it runs."""
    if output.suffix != ".fmu":
        raise InputError(f"{output}: expected a name that ends in .fmu")
    if output.exists() and not overwrite:
        raise InputError(f"{output}: exists; choose another name with -o, or pass --overwrite")
    if include_tir and external_tir:
        raise InputError("give --include-tir or --external-tir, not both")

    from vdsim_ros.fmi.export import export_fmu
    from vdsim_ros.fmi.tires import TirChoice
    from vdsim_ros.spec.scene.options import parse_settings

    tir: TirChoice = "include" if include_tir else "external" if external_tir else None
    contents = export_fmu(blueprint, output, level, parse_settings(settings or []), tir)
    parameters = contents.starts("parameter")
    print(f"{output}: {contents.description}")
    print("inputs:", ", ".join(contents.starts("input")))
    print("parameters:", ", ".join(f"{name}={value}" for name, value in parameters.items()))
    print(f"outputs: {len(contents.starts('output'))} signals")
