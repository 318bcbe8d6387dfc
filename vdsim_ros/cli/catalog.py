"""The `vdsim catalog` commands, which list, show, copy, change and install what is stored."""

import json
import math
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from vdsim_ros.cli.console import print_columns

if TYPE_CHECKING:
    from vdsim_ros.spec.catalog.references import DocumentKind
    from vdsim_ros.spec.catalog.usage import Item
    from vdsim_ros.spec.vehicle.steering import Steering

app = typer.Typer(no_args_is_help=True, help="List, show, copy and share parts and blueprints.")
Name = Annotated[
    str,
    typer.Argument(
        metavar="ID", help="The id or the file of a part or a blueprint.", show_default=False
    ),
]

PackName = Annotated[
    str, typer.Argument(metavar="PACK", help="An installed pack's id.", show_default=False)
]
StoredName = Annotated[
    str,
    typer.Argument(
        metavar="NAME",
        help="An id, a saved scene, an upload as files/NAME, or a left-out file as PACK/FILE.",
        show_default=False,
    ),
]
Replace = Annotated[
    bool, typer.Option("--replace", help="Replace what you have stored under the new name.")
]


class StoredKind(str, Enum):
    """What a name may stand for. An entry is a part or a blueprint."""

    ENTRY = "entry"
    SCENE = "scene"
    UPLOAD = "upload"
    PACK = "pack"


KindOption = Annotated[
    StoredKind | None, typer.Option("--kind", help="What NAME is, if it has several meanings.")
]


@app.command("list")
def list_entries(
    kind: Annotated[
        str | None,
        typer.Argument(
            metavar="[TYPE]", help="List only this type, such as blueprint, tire or scene."
        ),
    ] = None,
) -> None:
    """List the blueprints, parts, scenes, maneuvers and tracks."""
    from vdsim_ros.spec.catalog.browse import overview

    print_columns([("ID", "TYPE", "PACK", "DESCRIPTION"), *overview(kind)])


@app.command()
def show(
    name: Name,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")] = False,
) -> None:
    """Show a part, a blueprint with its derived figures, or a scene's file."""
    from dataclasses import asdict

    from vdsim_ros.formats.text import read_text
    from vdsim_ros.spec.catalog.browse import open_entry, shipped_file, value_rows
    from vdsim_ros.spec.catalog.index import Catalog, saved_scenes
    from vdsim_ros.spec.vehicle.parts import Parts

    listed = name in Catalog().listings
    path = shipped_file(name) or (None if listed else saved_scenes().get(name))
    if path and not (listed and as_json):
        also = f"# For the blueprint of this name: vdsim catalog show blueprint.{name}\n" * listed
        print(f"# {path}\n{also}{read_text(path)}", end="")
        return
    entry = open_entry(name if listed else name.removeprefix("blueprint."))
    derived: dict[str, Any] = {}
    if isinstance(entry.values, Parts):
        from vdsim_ros.sim.vehicle.handling import handling_of
        from vdsim_ros.sim.vehicle.packing.parts import packed_parts

        derived = asdict(handling_of(packed_parts(entry.values, "L2")))
        if entry.values.steering.skids:  # these need a steering angle
            derived |= dict.fromkeys(("understeer", "turning_radius", "kerb_radius"))
    if as_json:
        values = {"parts": entry.part_ids, "derived": derived} if derived else {}
        print(json.dumps(entry.heading | values | {"values": entry.values.model_dump()}, indent=2))
        return
    print_columns([(key, text) for key, text in entry.heading.items() if text])
    for slot, part in entry.part_ids.items():
        print(f"\n{slot}: {part}")
        print_columns(value_rows(getattr(entry.values, slot)), "  ")
    if isinstance(entry.values, Parts):
        if "assists" not in entry.part_ids:
            print("\nassists: none")
        print("\nderived, at rest on level ground:")
        print_columns(_derived_rows(derived, entry.values.steering), "  ")
    else:
        print()
        print_columns(value_rows(entry.values), "  ")


def _derived_rows(derived: dict[str, Any], steering: "Steering") -> list[tuple[str, ...]]:
    from vdsim_ros.physics.constants import GRAVITY

    axles = "front {:.5g}, rear {:.5g}".format
    rows: list[tuple[str, ...]] = [
        ("axle loads", f"{axles(*derived['axle_loads'])} N"),
        (
            "cornering stiffnesses",
            "front {:.0f}, rear {:.0f} N/rad per axle".format(*derived["cornering_stiffnesses"]),
        ),
    ]
    if steering.skids:
        return [*rows, ("turning radius", "none; with skid steer it turns on the spot")]
    understeer = math.degrees(derived["understeer"] * GRAVITY)
    radii = derived["turning_radius"], derived["kerb_radius"]
    of_angle = ", of the front angle less the rear" * steering.steers_rear
    return [
        *rows,
        (
            "understeer gradient",
            f"{understeer:.2f} deg/g ({derived['understeer']:.3g} rad per m/s²){of_angle}",
        ),
        (
            "turning radius",
            "{:.2f} m at the rear axle, {:.2f} m at the outer front wheel".format(*radii),
        ),
    ]


@app.command()
def pack(
    path: Annotated[
        Path, typer.Argument(help="The pack's folder or .zip archive.", show_default=False)
    ],
    install: Annotated[
        bool,
        typer.Option("--install", help="Install the whole pack, or nothing if it has a fault."),
    ] = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace an installed pack of the same id.")
    ] = False,
    name: Annotated[
        str | None, typer.Option("--id", help="The id to give the pack, instead of its own.")
    ] = None,
) -> None:
    """Check a pack and report id collisions. Changes nothing without --install."""
    from vdsim_ros.spec.catalog.packs import check_pack, install_pack

    found = (install_pack if install else check_pack)(path, name, replace)
    outcome = "installed" if install else "valid, with no collisions; --install installs it"
    print(f"pack {found.id}: {outcome}", *found.entries, sep="\n  ")


@app.command()
def packs() -> None:
    """List the installed packs."""
    from vdsim_ros.spec.catalog.packs import list_packs

    rows = [(each.id, str(len(each.entries)), each.description) for each in list_packs()]
    print_columns([("PACK", "ENTRIES", "DESCRIPTION"), *rows])


@app.command()
def export(
    name: PackName,
    archive: Annotated[
        Path, typer.Argument(metavar="FILE.zip", help="The archive to write.", show_default=False)
    ],
) -> None:
    """Write a pack as an archive that `vdsim catalog pack` installs."""
    from vdsim_ros.spec.catalog.packs import export_pack

    export_pack(name, archive)
    print(archive)


def _stored(name: str, kind: StoredKind | None, packs: bool = False) -> "Item | None":
    """Return the item that a name means, or None for an installed pack, if `packs` are meant too.

    The user's own items come before those that cannot be changed.
    """
    from vdsim_ros.errors import InputError, NotFound, unknown
    from vdsim_ros.spec.catalog.index import OWN_PACK, Catalog, built_in, pack_folder, saved_scenes
    from vdsim_ros.spec.catalog.usage import Item, left_out_items, uploads

    catalog = Catalog()
    own_ids = [each.id for each in catalog.listings.values() if each.pack == OWN_PACK]
    own = {
        "pack": [each.name for each in pack_folder().glob("*") if packs and each.is_dir()],
        "entry": [*own_ids, *(each.name for each in left_out_items(catalog))],
        "scene": [*saved_scenes()],
        "upload": [*uploads()],
    }
    others = {"entry": [*catalog.listings], "scene": [*built_in("scene")]}
    for names in (own, others):
        kinds = [each for each in names if name in names[each] and kind in (None, each)]
        if len(kinds) > 1:
            raise InputError(f"{name} has several meanings; add --kind {' or --kind '.join(kinds)}")
        if kinds:
            return None if kinds == ["pack"] else Item(cast("DocumentKind", kinds[0]), name)
    known = [each for key, names in own.items() if kind in (None, key) for each in names]
    raise NotFound(unknown(kind.value if kind else "name", name, known))


@app.command()
def remove(
    name: StoredName,
    force: Annotated[
        bool,
        typer.Option(
            "--force", help="Delete it even if others need it, or it is the pack of your edits."
        ),
    ] = False,
    kind: KindOption = None,
) -> None:
    """Delete a part, a blueprint, a saved scene or an upload of yours, or an installed pack."""
    from vdsim_ros.errors import InUse
    from vdsim_ros.spec.catalog import managing
    from vdsim_ros.spec.catalog.packs import remove_pack

    if (item := _stored(name, kind, packs=True)) is None:
        remove_pack(name, force)
        return
    try:
        managing.remove(item, force)
    except InUse as error:
        raise InUse(f"{error}; add --force to remove it anyway") from None


@app.command()
def rename(
    name: StoredName,
    new_name: Annotated[str, typer.Argument(help="The new id or name.", show_default=False)],
    replace: Replace = False,
    kind: KindOption = None,
) -> None:
    """Rename a part, a blueprint, a saved scene or an upload, also in the files that use it."""
    from vdsim_ros.spec.catalog import managing

    if item := _stored(name, kind):
        for user in managing.rename(item, new_name, replace):
            print(f"updated {user}")


@app.command()
def users(name: StoredName, kind: KindOption = None) -> None:
    """List the parts, blueprints, saved scenes and uploads that name an entry or an upload."""
    from vdsim_ros.spec.catalog.usage import users_of

    if item := _stored(name, kind):
        for user in users_of(item):
            print(user)


@app.command()
def clone(
    name: Name,
    new_id: Annotated[str, typer.Argument(help="The copy's id.", show_default=False)],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Write the copy to this file instead of your pack.",
        ),
    ] = None,
    replace: Replace = False,
) -> None:
    """Copy a part or a blueprint into your own pack, to edit. Prints the file's path."""
    from vdsim_ros.spec.catalog.browse import clone_entry

    print(clone_entry(name, new_id, output, replace=replace))


@app.command("import")
def import_file(
    file: Annotated[Path, typer.Argument(help="A YAML or a .tir file.", show_default=False)],
    new_id: Annotated[
        str | None, typer.Option("--id", help="The id to give the entry, instead of its own.")
    ] = None,
    replace: Replace = False,
) -> None:
    """Add a part, a blueprint or a .tir tire to your own pack. Prints the new file's path."""
    from vdsim_ros.spec.catalog import importing

    print(importing.import_file(file, new_id, replace=replace))
