"""These helpers make and read bags."""

import json
from collections import defaultdict
from pathlib import Path

from rosbags.highlevel import AnyReader

from support.commands import write
from vdsim_ros import Simulation
from vdsim_ros.runs.run import Run


def read_bag(path):
    """Return each topic's (time, message, bytes), decoded by `rosbags` with the bag's own types."""
    topics = defaultdict(list)
    with AnyReader([Path(path)]) as reader:
        for connection, when, data in reader.messages():
            message = reader.deserialize(data, connection.msgtype)
            topics[connection.topic].append((when, message, bytes(data)))
    return dict(topics)


def scene_file(*fleet, **keys):
    """Write a scene and return its path. Each entry defaults to a sedan named `ego`."""
    entries = [{"name": "ego", "blueprint": "sedan"} | entry for entry in fleet]
    return write("my_scene.yaml", json.dumps({"rate": 50, **keys, "fleet": entries}))


def record(scene, ticks, script, output="out", storage="sqlite3"):
    """Run a scene into a bag, and return the simulation.

    `script` maps a tick to a function that is called with the simulation after that tick.
    """
    simulation = Simulation(scene)
    with Run(simulation, Path(output), bag=storage) as run:
        for tick in range(ticks + 1):
            if tick:
                simulation.move(1, 0)
            run.recorder.observe()
            for car in simulation.active:
                run.add(car.name, run.row(car)[None])
            script.get(tick, lambda _: None)(simulation)
    return simulation
