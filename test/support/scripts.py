"""This imports the modules of `scripts/` that the endurance run and the tests share."""

import importlib
import sys

from support.driving import ROOT

sys.path.insert(0, str(ROOT / "scripts"))
sharp_ground = importlib.import_module("sharp_ground")
