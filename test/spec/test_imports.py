"""Reading and checking users' files must not pay for importing numba."""

import subprocess
import sys

PROGRAM = """
import importlib, pkgutil, sys

def check(step):
    assert "numba" not in sys.modules, f"{step} imported numba"

for name in ("vdsim_ros.spec", "vdsim_ros.formats"):
    package = importlib.import_module(name)
    check(name)
    for module in pkgutil.walk_packages(package.__path__, f"{name}."):
        importlib.import_module(module.name)
        check(module.name)
        print(module.name)

from vdsim_ros.spec.scene.resolve import load_scene

assert load_scene("l4_sedan_kinematics").fleet
check("loading a scene")
"""


def test_spec_and_formats_import_and_load_a_scene_without_numba():
    child = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True)
    assert child.returncode == 0, child.stderr
    imported = child.stdout.split()
    assert {"vdsim_ros.spec.scene.keys", "vdsim_ros.formats.terrain.mesh"} <= set(imported)
