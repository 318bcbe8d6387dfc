"""A case's scene as plain data with its files, so that it can be hashed and run on any machine."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vdsim_ros import __version__
from vdsim_ros.analysis.sweep.metrics import Metric
from vdsim_ros.fingerprint import build_fingerprint
from vdsim_ros.folders import file_errors
from vdsim_ros.spec.scene.export import document_of
from vdsim_ros.spec.scene.keys import Scene
from vdsim_ros.spec.vehicle.parts import SLOTS

_TIRE_FILES = {"magic_formula": "tir_path", "fmu": "fmu_path"}


def simulator_build() -> str:
    """Return the version and the build's fingerprint, which decide a case's numbers too."""
    return f"vdsim_ros {__version__} ({build_fingerprint()})"


@dataclass(frozen=True)
class PortableCase:
    """A scene's document, and the files that it refers to."""

    document: dict[str, Any]
    files: dict[str, Path | bytes]
    """The path of each copied file or the content of a generated one, by its name there."""

    def digest(self, metrics: Sequence[Metric], command: Sequence[str] = ()) -> str:
        """Return a hash of all that decides the result: the case, the metrics and the build.

        The words of a user's `command` count too, but what that program does cannot be known.
        """
        texts = [content.decode() for content in self.files.values() if isinstance(content, bytes)]
        facts = [simulator_build(), metrics, self.document, texts, *command]
        return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:32]


class CasePacker:
    """A maker of `PortableCase`s, which reads each file only once to hash it."""

    def __init__(self) -> None:
        self._names: dict[Path, str] = {}

    def pack(self, scene: Scene) -> PortableCase:
        """Return a scene as a portable case, in which copied files are named by their content."""
        files: dict[str, Path | bytes] = {}

        def copied(path: Path) -> str:
            if path not in self._names:
                self._names[path] = f"{hashlib.sha256(read(path)).hexdigest()[:32]}/{path.name}"
            files[self._names[path]] = path
            return self._names[path]

        def write(name: str, text: str) -> None:
            files[name] = text.encode()

        document = document_of(scene, copied, write)
        for entry in document["fleet"]:  # a run's folder leaves these out, but workers need them
            for tire in (entry["blueprint"]["parts"][slot]["body"] for slot in SLOTS["tire"]):
                if (key := _TIRE_FILES.get(tire["backend"])) and tire[key] not in files:
                    tire[key] = copied(Path(tire[key]))
        return PortableCase(document, files)


def read(content: Path | bytes) -> bytes:
    """Return the bytes of one of a `PortableCase`'s files."""
    if isinstance(content, bytes):
        return content
    with file_errors(content):
        return content.read_bytes()
