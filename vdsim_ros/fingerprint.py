"""Hashes of the package's own source files, which tell whether a stored result is still valid."""

import hashlib
from functools import cache
from importlib.metadata import version
from pathlib import Path

_NUMERICAL_LIBRARIES = ("numba", "numpy", "scipy")


def source_digest(folder: Path, salt: str = "") -> str:
    """Hash the name and content of every Python file in a folder and in its subfolders.

    Names are relative to the folder, so every copy of the same sources has the same digest.
    """
    digest = hashlib.sha256(salt.encode())
    for source in sorted(folder.rglob("*.py")):
        digest.update(f"\0{source.relative_to(folder).as_posix()}\0".encode())
        digest.update(source.read_bytes())
    return digest.hexdigest()[:16]


@cache
def build_fingerprint() -> str:
    """Identify the code that computes a run: the whole package and its numerical libraries."""
    return source_digest(Path(__file__).parent, " ".join(map(version, _NUMERICAL_LIBRARIES)))
