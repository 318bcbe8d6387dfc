"""The `vdsim schema` command, which prints the JSON Schema of a kind of file."""

import json
from typing import Annotated

import typer


def schema(
    kind: Annotated[
        str, typer.Argument(help="The kind of file: scene, blueprint, part or maneuver.")
    ] = "scene",
) -> None:
    """Print a JSON Schema, with which an editor completes and checks keys."""
    from vdsim_ros.spec.schema import json_schema

    print(json.dumps(json_schema(kind), indent=1))
