"""What an exported FMU records of its vehicle, and the scene that is made of that where it runs."""

import copy
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from vdsim_ros import __version__
from vdsim_ros.errors import InputError
from vdsim_ros.formats.versions import check_version
from vdsim_ros.spec.core.source import Source, from_python
from vdsim_ros.spec.scene.keys import Scene
from vdsim_ros.spec.scene.options import Options
from vdsim_ros.spec.scene.resolve import load_scene
from vdsim_ros.spec.vehicle.parts import SLOTS

FILE, VERSION = "vehicle.json", 1
VEHICLE = "ego"
"""The vehicle's name in the scene that an FMU runs."""
COMMAND = "command."
"""The prefix of each input, without which `steer` would be both an input and an output."""
SHORTEST_STEP, LONGEST_STEP = 1e-5, 1.0  # s; the shortest is a tick at a scene's highest rate


def series(version: str) -> str:
    """Return the first two numbers of a version. An FMU runs on any release that shares them."""
    return ".".join(version.split(".")[:2])


@dataclass(frozen=True)
class FmuVariable:
    """One variable of an FMU. The type of `start` is its type, and an output has no start."""

    name: str
    causality: Literal["parameter", "input", "output"]
    description: str
    unit: str = ""
    start: float | int | str | None = None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class FmuContents:
    """The file `resources/vehicle.json` of an FMU."""

    name: str
    guid: str
    description: str
    entry: dict[str, Any]
    """The vehicle as an entry of a scene's `fleet`, with all of its parts written in place."""
    variables: tuple[FmuVariable, ...]
    """The variables, in the order of their value references."""

    def write(self, resources: Path) -> None:
        """Write the file into an FMU's folder of resources."""
        stored = {"version": VERSION, "vdsim_ros": __version__, **asdict(self)}
        (resources / FILE).write_text(json.dumps(stored, indent=1), encoding="utf-8")

    @classmethod
    def read(cls, resources: Path) -> "FmuContents":
        """Read the file, and refuse one that another series of this package has written."""
        path = resources / FILE
        try:
            stored = json.loads(path.read_bytes())
            written_by, version = str(stored.pop("vdsim_ros")), stored.pop("version")
            if series(written_by) != series(__version__):
                raise InputError(
                    f"this FMU needs vdsim_ros {series(written_by)}.x, but {__version__} is "
                    "installed; install that version, or export the FMU again"
                )
            check_version(path, "FMU", version, VERSION)
            variables = tuple(FmuVariable(**each) for each in stored.pop("variables"))
            return cls(**stored, variables=variables)
        except InputError:
            raise
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise InputError(f"{path}: is damaged ({error}); export the FMU again") from None

    def starts(self, causality: str) -> dict[str, Any]:
        """Return the start values of the variables of one causality, by name."""
        return {each.name: each.start for each in self.variables if each.causality == causality}

    def scene(self, resources: Path, parameters: Mapping[str, Any]) -> Scene:
        """Return the vehicle on flat ground, with the parameters applied as `--set` would."""
        step, entry = parameters["step"], copy.deepcopy(self.entry)
        if not SHORTEST_STEP <= step <= LONGEST_STEP:
            raise InputError(
                f"parameter step: expected {SHORTEST_STEP:g} to {LONGEST_STEP:g} s, got {step:g}"
            )
        settings = {}
        for name, value in parameters.items():
            given = Source(value, "parameter", key=name)
            if name.endswith(".tir_path"):
                for slot in SLOTS[name.partition(".")[0]]:
                    entry["blueprint"]["parts"][slot]["body"]["tir_path"] = given
            else:
                settings[name] = given
        document = from_python({"rate": 1 / step, "fleet": [entry]}, Source(None, FILE, resources))
        return load_scene(document, Options(settings=settings))
