"""Late imports of the libraries that only some formats need."""

import importlib
from pathlib import Path
from typing import Any

from vdsim_ros.errors import SimulationError


def import_optional(module: str, extra: str, path: Path | str, purpose: str = "reading it") -> Any:
    """Import and return a module, or raise an error that says which pip extra installs it.

    `path` and `purpose` tell the user which file needs the module, and for what.
    """
    try:
        return importlib.import_module(module)
    except ImportError:
        raise SimulationError(
            f'{path}: {purpose} needs {module}; run `pip install ".[{extra}]"` in the '
            "vdsim_ros folder"
        ) from None
