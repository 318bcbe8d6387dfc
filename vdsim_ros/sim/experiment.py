"""An experiment with one vehicle and one maneuver, written as a chain of calls.

Each method returns a changed copy, and leaves its own object as it is.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from vdsim_ros.errors import InputError, unknown
from vdsim_ros.folders import file_errors, write_atomically
from vdsim_ros.formats.parquet import ArrowColumns
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.sim.simulation import Simulation
from vdsim_ros.sim.vehicle.handling import Handling, handling_of
from vdsim_ros.sim.vehicle.packing.parts import packed_parts
from vdsim_ros.sim.vehicle.signal_units import ascii_unit
from vdsim_ros.spec.catalog.blueprint import addressed_keys, load_blueprint, load_part
from vdsim_ros.spec.catalog.index import Catalog
from vdsim_ros.spec.core.keys import Model
from vdsim_ros.spec.core.source import Source, from_python
from vdsim_ros.spec.vehicle.parts import Parts


def _source(value: Any, origin: str) -> Source:
    return from_python(value, Source(None, origin))


@dataclass(frozen=True)
class Tire:
    """A tire from the catalog or a file, with changes."""

    part: Source

    @classmethod
    def preset(cls, name: str | Path) -> "Tire":
        """Return the tire with this id, with or without `tire.`, or the one in this file."""
        part = load_part(Catalog(), _source(name, "Tire.preset"), "tire")
        return cls(_source({"id": part.id or None, "body": part.body}, "Tire")).set({})

    def set(self, values: Mapping[str, Any]) -> "Tire":
        """Change keys such as `lateral.D`."""
        part = self.part
        for dotted, value in _source(values, "Tire.set").leaves():
            part = part.with_value(["body", *dotted.split(".")], value)
        changed = Tire(part)
        changed.checked()
        return changed

    def lugre(self, enabled: bool = True) -> "Tire":
        """Switch the LuGre contact model on or off."""
        return self.set({"lugre.enabled": enabled})

    def checked(self) -> Model:
        """Return the tire's checked keys and values."""
        return load_part(Catalog(), self.part, "tire").checked()


@dataclass(frozen=True)
class Vehicle:
    """A blueprint from the catalog or a file, with changes."""

    blueprint: Source
    swaps: Mapping[str, Any] = field(default_factory=dict)
    overrides: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def preset(cls, name: str | Path) -> "Vehicle":
        """Return the blueprint with this id, or the one in this file."""
        return cls(_source(name, "Vehicle.preset")).set({})

    def part(self, slot: str, part: str | Path | Tire | None) -> "Vehicle":
        """Fit another part. `tire`, `suspension` and `kinematics` mean both axles."""
        fitted = part.part if isinstance(part, Tire) else _source(part, "Vehicle.part")
        kept = {name: each for name, each in self.swaps.items() if not name.startswith(slot)}
        return replace(self, swaps={**kept, slot: fitted}).set({})

    def set(self, values: Mapping[str, Any]) -> "Vehicle":
        """Override keys such as `chassis.mass`."""
        added = dict(_source(values, "Vehicle.set").leaves())
        covered = {key for dotted in added for key in addressed_keys(dotted)}
        kept = {
            old: value for old, value in self.overrides.items() if addressed_keys(old) - covered
        }
        changed = replace(self, overrides={**kept, **added})
        changed.checked()
        return changed

    def checked(self) -> Parts:
        """Return the vehicle's parts, with their checked keys and values."""
        catalog = Catalog()
        assembly = load_blueprint(catalog, self.blueprint)
        assembly.swap(catalog, _source(self.swaps, "Vehicle"))
        assembly.override(_source(self.overrides, "Vehicle"))
        return assembly.checked(self.blueprint)

    def handling(self) -> Handling:
        """Return the handling figures that follow from the parts, without driving."""
        return handling_of(packed_parts(self.checked(), "L2"))


class Result(Mapping[str, Doubles]):
    """The values of each signal, one for each tick from t = 0."""

    def __init__(self, names: tuple[str, ...], rows: Doubles) -> None:
        self._columns: dict[str, Doubles] = dict(zip(names, rows.T, strict=True))

    def __getitem__(self, name: str) -> Doubles:
        if name not in self._columns:
            raise KeyError(unknown("signal", name, self._columns))
        return self._columns[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def to_parquet(self, path: str | Path) -> None:
        """Write the signals to one Parquet file, with their units, as a run's log has them."""
        file = Path(path).expanduser()
        columns = ArrowColumns(file, {name: ascii_unit(name) for name in self})
        content = columns.encoded([columns.batch(np.array(list(self.values())).T)])
        with file_errors(file):
            write_atomically(file, content)


@dataclass(frozen=True)
class Experiment:
    """A vehicle, a terrain and a maneuver. The default is the sedan on flat ground."""

    _vehicle: Vehicle | None = None
    _tire: Tire | None = None
    _entry: Mapping[str, Any] = field(default_factory=dict)
    _scene: Mapping[str, Any] = field(default_factory=dict)
    _settings: Mapping[str, Any] = field(default_factory=dict)

    def vehicle(self, vehicle: Vehicle | str | Path) -> "Experiment":
        return replace(
            self, _vehicle=vehicle if isinstance(vehicle, Vehicle) else Vehicle.preset(vehicle)
        )

    def tire(self, tire: Tire | str | Path) -> "Experiment":
        """Fit this tire to all four wheels."""
        return replace(self, _tire=tire if isinstance(tire, Tire) else Tire.preset(tire))

    def level(self, level: str) -> "Experiment":
        return replace(self, _entry={**self._entry, "level": level})

    def maneuver(self, maneuver: str | Path | Mapping[str, Any]) -> "Experiment":
        """Drive a built-in maneuver, the one in a file, or one given by a driver's keys."""
        return replace(self, _entry={**self._entry, "driver": maneuver})

    def track(self, track: str | Path) -> "Experiment":
        return replace(self, _entry={**self._entry, "track": track})

    def start(self, **keys: float) -> "Experiment":
        """Set the keys of the fleet entry's `start`."""
        return replace(self, _entry={**self._entry, "start": keys})

    def terrain(self, **keys: Any) -> "Experiment":
        """Set the keys of the scene's `terrain`."""
        return replace(self, _scene={**self._scene, "terrain": keys})

    def duration(self, seconds: float) -> "Experiment":
        return replace(self, _scene={**self._scene, "duration": seconds})

    def set(self, values: Mapping[str, Any]) -> "Experiment":
        """Set any keys that `--set` takes."""
        return replace(self, _settings={**self._settings, **values})

    def simulation(self) -> Simulation:
        """Return the experiment as a `Simulation` to step. Its vehicle is named `ego`."""
        vehicle = self._vehicle or Vehicle.preset("sedan")
        vehicle = vehicle.part("tire", self._tire) if self._tire else vehicle
        entry = {
            "blueprint": vehicle.blueprint,
            "parts": vehicle.swaps,
            "overrides": vehicle.overrides,
        }
        scene = {**self._scene, "fleet": [{"name": "ego", **entry, **self._entry}]}
        return Simulation(_source(scene, "Experiment"), settings=self._settings)

    def run(self) -> Result:
        """Drive to the end of the duration or the maneuver, and return the signals."""
        simulation = self.simulation()
        duration = simulation.scene.batch_duration
        if duration is None:
            raise InputError("this experiment has no end; give it a .duration(seconds)")
        rows = np.concatenate([piece["ego"] for piece in simulation.record(duration)])
        return Result(simulation.cars["ego"].signals, rows)
