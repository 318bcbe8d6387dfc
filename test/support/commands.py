"""These helpers write the files that `vdsim` reads, and read the logs that it writes."""

from pathlib import Path
from textwrap import dedent

import numpy as np


def write(name, text):
    """Write a text without its common indentation, making its folder, and return the path."""
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(dedent(text).lstrip("\n"), encoding="utf-8")
    return path


def read_log(path):
    """Return the columns of a vehicle's CSV file by name."""
    names = Path(path).read_text().partition("\n")[0].split(",")
    return dict(zip(names, np.loadtxt(path, delimiter=",", skiprows=1, ndmin=2).T, strict=True))
