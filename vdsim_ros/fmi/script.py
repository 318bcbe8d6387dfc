"""The script that is copied into each FMU, and that pythonfmu's wrapper runs for each instance."""

import json
import sys
from pathlib import Path

try:
    from vdsim_ros.fmi.slave import VehicleSlave
    from vdsim_ros.fmi.wrapper_defects import add_reference
except ImportError as error:
    version = json.loads(Path(__file__).with_name("vehicle.json").read_bytes())["vdsim_ros"]
    problem = (
        f"this FMU needs the Python package vdsim_ros {version} where it runs, and the Python in "
        f"{sys.prefix} cannot import it ({error}); see documentation/index.html in the FMU"
    )
    print(f"error: {problem}", file=sys.stderr, flush=True)
    raise ImportError(problem.replace("%", "%%")) from None

add_reference(globals())


class ExportedVehicle(VehicleSlave):
    """The class that the wrapper finds in this script."""
