"""Exporting a blueprint as an FMI 2.0 co-simulation unit, which pythonfmu builds."""

import io
import logging
import re
import shutil
import sys
import tempfile
import uuid
import zipfile
from collections.abc import Mapping
from importlib.metadata import files
from pathlib import Path
from typing import Any

from vdsim_ros.errors import InputError, SimulationError
from vdsim_ros.fmi.contents import LONGEST_STEP, SHORTEST_STEP, VEHICLE, FmuContents
from vdsim_ros.fmi.description import NEEDS, documentation_page
from vdsim_ros.fmi.tires import PortableVehicle, TirChoice, portable_vehicle
from vdsim_ros.fmi.variables import SCENE_KEYS, variables_of
from vdsim_ros.folders import file_errors, write_atomically
from vdsim_ros.formats.optional import import_optional
from vdsim_ros.sim.environment.environment import Environment
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.spec.core.source import Source, from_python
from vdsim_ros.spec.scene.keys import FleetEntry, Scene, SceneFile
from vdsim_ros.spec.scene.options import Options
from vdsim_ros.spec.scene.resolve import load_scene

_log = logging.getLogger(__name__)
_SCRIPT = "vdsim_ros_vehicle.py"
_OTHER_KEYS = {*SceneFile.model_fields, *FleetEntry.model_fields} - {"parts", "overrides", "level"}


def _check_settings(settings: Source) -> None:
    """Refuse a setting that an FMU would not keep. Loading the scene checks all others."""
    for dotted, value in settings.leaves():
        name = dotted.removeprefix(f"{VEHICLE}.").removesuffix("_deg")
        if name not in SCENE_KEYS and name.partition(".")[0] in _OTHER_KEYS:
            value.fail(
                "an FMU is one vehicle on flat ground; expected a part's key, parts.<slot>, or one "
                f"of: {', '.join(SCENE_KEYS)}"
            )


def _load(blueprint: str, level: str | None, settings: Mapping[str, Any]) -> Scene:
    """Return a scene of the blueprint in which a tick is one `step` long, as it is in the FMU."""
    _check_settings(from_python(settings, Source(None, "--set")))
    options = Options(level=level, settings=settings)
    place = Source(None, "vdsim export fmu")
    document = {"fleet": [{"name": VEHICLE, "blueprint": Source(blueprint, "BLUEPRINT")}]}
    step = load_scene(from_python(document, place), options).clock.step
    if step < SHORTEST_STEP:
        raise InputError(
            f"--set: step: expected {SHORTEST_STEP:g} to {LONGEST_STEP:g} s, got {step:g}"
        )
    return load_scene(from_python(document | {"rate": 1 / step}, place), options)


def _car_of(scene: Scene) -> Car:
    return Car(scene.fleet[0], Environment(scene))


def _contents(car: Car, vehicle: PortableVehicle) -> FmuContents:
    blueprint, level = car.spec.blueprint or "vehicle", car.spec.level
    return FmuContents(
        name=re.sub(r"\W", "_", f"vdsim_{blueprint}_{level}", flags=re.ASCII),
        guid=str(uuid.uuid4()),  # pythonfmu's own would hold this computer's network address
        description=f"The vehicle {blueprint} at dynamics level {level}, on flat ground. {NEEDS}",
        entry=vehicle.entry,
        variables=(*vehicle.external, *variables_of(car)),
    )


def _write_documentation(folder: Path, contents: FmuContents) -> None:
    """Write the FMU's page, and the licence of the copy of pythonfmu that it holds."""
    (folder / "licenses").mkdir(parents=True)
    (folder / "index.html").write_text(documentation_page(contents), encoding="utf-8")
    for file in files("pythonfmu") or []:
        if file.name.startswith("LICENSE"):
            (folder / "licenses" / "license-pythonfmu.txt").write_bytes(file.read_binary())


def _build(builder: Any, folder: Path) -> bytes:
    """Return the FMU that pythonfmu builds of the `resources` and `documentation` in a folder."""
    script = shutil.copyfile(Path(__file__).with_name("script.py"), folder / _SCRIPT)
    search_path = list(sys.path)
    try:
        built = builder.build_FMU(
            script,
            dest=folder / "built.fmu",
            project_files=list((folder / "resources").iterdir()),
            documentation_folder=folder / "documentation",
            canGetAndSetFMUstate=True,
            canSerializeFMUstate=True,
        )
    finally:  # the builder imports the script, and leaves its folder on the search path
        sys.path[:] = search_path
        sys.modules.pop(script.stem, None)
    packed = io.BytesIO()
    with zipfile.ZipFile(built) as whole, zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as fmu:
        for name in whole.namelist():
            if not name.startswith("binaries/win"):  # vdsim_ros does not run on Windows
                fmu.writestr(name, whole.read(name))
    return packed.getvalue()


def export_fmu(
    blueprint: str,
    output: Path,
    level: str | None = None,
    settings: Mapping[str, Any] | None = None,
    tir: TirChoice = None,
) -> FmuContents:
    """Write a blueprint to `output` as an FMU, and return what that holds.

    `level` and `settings` act as the flags of `vdsim run` do.
    """
    builder = import_optional("pythonfmu", "fmi", output, "writing it").FmuBuilder
    if not builder.has_binary():
        raise SimulationError(f"{output}: this pythonfmu has no wrapper for this platform")
    scene = _load(blueprint, level, settings or {})
    vehicle = portable_vehicle(scene.fleet[0], tir)
    for note in scene.notes:
        _log.warning("%s", note)
    car = _car_of(scene)
    contents = _contents(car, vehicle)
    with file_errors(output), tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        (resources := folder / "resources").mkdir()
        contents.write(resources)
        for name, original in vehicle.included.items():
            shutil.copyfile(original, resources / name)
        paths = {parameter.name: str(path) for parameter, path in vehicle.external.items()}
        stored = FmuContents.read(resources).scene(resources, contents.starts("parameter") | paths)
        if not _car_of(stored).is_like(car):
            raise SimulationError(f"{blueprint}: the vehicle changes when it is written out")
        _write_documentation(folder / "documentation", contents)
        output.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(output, _build(builder, folder))
    return contents
