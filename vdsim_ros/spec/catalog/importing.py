"""Bringing a single file into the user's own pack."""

import logging
from pathlib import Path

from vdsim_ros.errors import InputError
from vdsim_ros.formats.tir import read_tir
from vdsim_ros.spec.catalog.browse import clone_entry
from vdsim_ros.spec.catalog.index import YAML_SUFFIXES
from vdsim_ros.spec.catalog.tir_import import import_tir
from vdsim_ros.spec.core.yaml_text import read_yaml

_log = logging.getLogger(__name__)


def import_file(path: Path, new_id: str | None = None, *, replace: bool = False) -> Path:
    """Import a part or a blueprint from YAML, or a tire from .tir; return the new file."""
    if path.suffix.lower() == ".tir":
        for note in read_tir(path).notes:
            _log.warning("%s", note)
        return import_tir(path, new_id, replace=replace)
    if path.suffix.lower() not in YAML_SUFFIXES:
        raise InputError(f"{path}: file: expected a .yaml or a .tir file")
    document = read_yaml(path)
    if "fleet" in document.entries():
        document["fleet"].fail("expected a part or a blueprint, but this is a scene")
    new_id = new_id or str(document["id"].plain() or path.stem)
    return clone_entry(str(path.absolute()), new_id, replace=replace)
