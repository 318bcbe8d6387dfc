"""The REGRESSION BASELINE is what this project's own code gave, not what is known to be right.

A change that moves it gives the figures before and after in its commit. To write it anew, run
`VDSIM_WRITE_BASELINE=1 pytest -k regression_baseline`.
"""

import json
import os

from support.driving import ROOT

BASELINE = ROOT / "test/sim/regression_baseline.json"


def regression_baseline(name, found):
    """Return the figures that are stored under a name, first storing `found` if asked to."""
    baseline = json.loads(BASELINE.read_text())
    if os.environ.get("VDSIM_WRITE_BASELINE"):
        baseline[name] = {key: float(f"{value:.9g}") for key, value in found.items()}
        BASELINE.write_text(json.dumps(baseline, indent=1) + "\n")
    return baseline[name]
