"""A case's scene as plain data with its files, so that it can be hashed and run on any machine."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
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


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


@dataclass(frozen=True)
class PortableCase:
    """A scene's document, and the files that it refers to."""

    document: dict[str, Any]
    files: dict[str, Path | bytes]
    """The path of each copied file or the content of a generated one, by its name there."""
    index: int = 0
    """The case's place in its sweep, from 0."""

    @property
    def copied(self) -> dict[str, Path]:
        """The files that the user has, which many cases share."""
        return {name: each for name, each in self.files.items() if isinstance(each, Path)}

    @property
    def generated(self) -> dict[str, bytes]:
        """The files that were made for this case."""
        return {name: each for name, each in self.files.items() if isinstance(each, bytes)}

    def digest(self, metrics: Sequence[Metric], command: Sequence[str] = ()) -> str:
        """Return a hash of all that decides the result: the case, the metrics and the build.

        A user's `command`, which is its folder and its words, counts too. What that program does
        cannot be known.
        """
        texts = [content.decode() for content in self.generated.values()]
        facts = [simulator_build(), metrics, self.document, texts, *command]
        return _hash(json.dumps(facts).encode())


class CasePacker:
    """A maker of `PortableCase`s, which reads each file only once to hash it."""

    def __init__(self) -> None:
        self._names: dict[Path, str] = {}

    def pack(self, scene: Scene, index: int = 0) -> PortableCase:
        """Return a scene as a portable case, in which each file is named by its content."""
        files: dict[str, Path | bytes] = {}

        def copied(path: Path) -> str:
            if path not in self._names:
                self._names[path] = f"{_hash(read(path))}/{path.name}"
            files[self._names[path]] = path
            return self._names[path]

        def write(wanted: str, text: str) -> str:
            # It stays in its folder, since it may name other files from there.
            content, path = text.encode(), PurePosixPath(wanted)
            name = str(path.with_name(f"{_hash(content)}_{path.name}"))
            files[name] = content
            return name

        document = document_of(scene, copied, write)
        for entry in document["fleet"]:  # a run's folder leaves these out, but workers need them
            for tire in (entry["blueprint"]["parts"][slot]["body"] for slot in SLOTS["tire"]):
                if (key := _TIRE_FILES.get(tire["backend"])) and tire[key] not in files:
                    tire[key] = copied(Path(tire[key]))
        return PortableCase(document, files, index)


def read(content: Path | bytes) -> bytes:
    """Return the bytes of one of a `PortableCase`'s files."""
    if isinstance(content, bytes):
        return content
    with file_errors(content):
        return content.read_bytes()
