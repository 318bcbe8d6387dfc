"""Making a catalog tire from a .tir file."""

import re
from pathlib import Path

from vdsim_ros.formats.tir import read_tir
from vdsim_ros.spec.catalog.blueprint import Part, load_part
from vdsim_ros.spec.catalog.index import Catalog
from vdsim_ros.spec.catalog.tir_values import relaxation_lengths
from vdsim_ros.spec.core.source import Source


def part_of_tir(path: Path | str) -> Part:
    """Return an unchecked tire part that takes all its values from a .tir file."""
    written = Source(None, "tire").holding({"body": {"tir_path": path}})
    return load_part(Catalog(), written, "tire")


def import_tir(path: Path, new_id: str | None = None, *, replace: bool = False) -> Path:
    """Put a tire part and a copy of its .tir file into the user's pack; return the part's file."""
    tir, catalog = read_tir(path), Catalog()
    name = new_id or re.sub(r"\W+", "_", path.stem).strip("_").lower()[:90] or "imported"
    name = name if name.startswith("tire.") else f"tire.{name}"
    body = {"backend": "magic_formula", "belt": {"enabled": True, **relaxation_lengths(tir)}}
    trial = {"id": name, "body": body | {"tir_path": str(path.absolute())}}
    load_part(catalog, Source(None, str(path)).holding(trial), "tire").checked()
    about = {"description": f"Magic Formula tire from {path.name}", "source": path.name}
    document = {"id": name, **about, "body": body | {"tir_path": f"{name}.tir"}}
    return catalog.add(document, tir=path, replace=replace)
