"""Writing a vehicle's tires into an FMU, so that no .tir file or path gets there unasked."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from vdsim_ros.errors import InputError
from vdsim_ros.fmi.contents import FmuVariable
from vdsim_ros.spec.catalog.tir_values import is_shipped_tir
from vdsim_ros.spec.scene.export import entry_of
from vdsim_ros.spec.scene.keys import VehicleSpec
from vdsim_ros.spec.vehicle.parts import SLOTS
from vdsim_ros.spec.vehicle.tire import TireKeys

_log = logging.getLogger(__name__)
TirChoice = Literal["include", "external"] | None
"""Whether a user's .tir file goes into the FMU, or is named by a parameter, or is refused."""


@dataclass(frozen=True)
class PortableVehicle:
    """A fleet entry that names no path of this computer, and the .tir files that it reads."""

    entry: dict[str, Any]
    included: dict[str, Path]
    """The files to copy into the FMU's resources, by their names there."""
    external: dict[FmuVariable, Path]
    """The files that stay out of the FMU, by the parameters that name them."""


def _is_external(tire: TireKeys, choice: TirChoice) -> bool:
    """Tell whether a tire reads a file that stays out of the FMU, or refuse the tire."""
    if tire.backend == "fmu":
        raise InputError(
            f"{tire.fmu_path}: a tire that is an FMU cannot go into another FMU; give the vehicle "
            "another tire, as with --set parts.tire=tire.default_pacejka"
        )
    tir = tire.tir()
    if not tir or is_shipped_tir(tir.path):
        return False
    if choice is None:
        raise InputError(
            f"{tir.path}: tire data is often confidential, and whoever has an FMU can read all "
            "that is in it. Pass --include-tir to put this file into the FMU, or --external-tir "
            "to record only its name and SHA-256 and have the FMU read it where it runs"
        )
    return choice == "external"


def _path_parameter(slot: str, path: Path, sha256: str) -> FmuVariable:
    meaning = f"The .tir file, from the importer's working folder. Its SHA-256 must be {sha256}."
    return FmuVariable(f"{slot}.tir_path", "parameter", meaning, start=path.name)


def portable_vehicle(vehicle: VehicleSpec, choice: TirChoice) -> PortableVehicle:
    """Write a vehicle out whole. A tire with an external file has none of that file's values."""
    tires: dict[str, TireKeys] = {slot: getattr(vehicle.parts, slot) for slot in SLOTS["tire"]}
    outside = [slot for slot, tire in tires.items() if _is_external(tire, choice)]
    copying = {
        slot: tire.model_copy(update={"tir_copy": slot not in outside})
        for slot, tire in tires.items()
    }
    entry = entry_of(replace(vehicle, parts=vehicle.parts.model_copy(update=copying)))
    is_shared = len({tire.tir_sha256 for tire in tires.values()}) == 1 and len(outside) == 2
    included: dict[str, Path] = {}
    external: dict[FmuVariable, Path] = {}
    for slot, tire in tires.items():
        body, tir = entry["blueprint"]["parts"][slot]["body"], tire.tir()
        idle = ("fmu_",) if tir else ("fmu_", "tir_")  # the keys of other backends may hold paths
        for name in [name for name in body if name.startswith(idle)]:
            del body[name]
        if tir and slot in outside:
            del body["tir_path"]
            if tire.tir_overrides:
                names = ", ".join(tire.tir_overrides)
                _log.warning("%s: your tir_overrides are written into the FMU: %s", slot, names)
            if not (is_shared and external):
                parameter = _path_parameter("tire" if is_shared else slot, tir.path, tir.sha256)
                external[parameter] = tir.path
        elif tir:
            body["tir_path"] = f"{slot}.tir"
            included[body["tir_path"]] = tir.path
    return PortableVehicle(entry, included, external)
