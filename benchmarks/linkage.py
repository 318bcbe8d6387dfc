"""Time each shipped suspension corner: its checks and rack, then a table over travel and steer."""

import time
from typing import Any

import numpy as np

from vdsim_ros import Vehicle
from vdsim_ros.sim.linkage.corner import AXLES, corner_of
from vdsim_ros.spec.catalog.index import BLUEPRINT, Catalog, type_of

NODES = 33


def report() -> dict[str, Any]:
    seconds = {}
    for name in [each for each in Catalog().listings if type_of(each) == BLUEPRINT]:
        parts = Vehicle.preset(name).checked()
        for axle in AXLES:
            began = time.process_time()
            if corner := corner_of(parts, axle):
                steer = np.linspace(-corner.lock, corner.lock, NODES if corner.lock else 1)
                corner.poses(np.linspace(*corner.travel_range, NODES)[:, None], steer)
                seconds[f"{name} {axle}"] = round(time.process_time() - began, 3)
    return {"cpu seconds per corner": seconds, "slowest": max(seconds.values())}
