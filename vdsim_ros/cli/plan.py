"""The hidden `vdsim plan` command, which tells the launch file what processes to start.

The launch file runs it as a program, since it cannot count on importing our libraries.
"""

import json
import shlex
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path

from vdsim_ros.cli.flags import with_scenario_flags
from vdsim_ros.errors import InputError


def _scenario_arguments(given: Mapping[str, str]) -> tuple[str, list[str]]:
    """Return the scene and the settings that `ego`, `param`, `case` and `with` stand for."""
    ego, parameters, case, wrapper = (
        given.get(key, "") for key in ("ego", "param", "case", "with")
    )
    if case and not (case.isdecimal() and len(case) < 20):
        raise InputError(f"case:={case}: expected a whole number, from 0")
    try:
        words = shlex.split(parameters)
    except ValueError as error:
        raise InputError(f"param:={parameters}: {error}") from None
    number = int(case) if case else None
    return with_scenario_flags(given["scene"], [], ego or None, words, number, wrapper or None)


def plan(arguments: str) -> None:
    """Turn the launch arguments, as a JSON object, into a JSON list of processes."""
    from vdsim_ros.ros.startup.plan import Playback, from_launch_arguments, plan, plan_playback
    from vdsim_ros.runs.result_files import stored_summary

    asked = from_launch_arguments(given := json.loads(arguments))
    if not isinstance(asked, Playback):
        scene, settings = _scenario_arguments(given)
        asked = replace(asked, scene=scene, settings=[*settings, *asked.settings])
    output = None if isinstance(asked, Playback) or asked.overwrite else asked.output
    if output and stored_summary(Path(output)):
        raise InputError(f"output:={output}: holds a run; choose another, or add overwrite:=true")
    processes = plan_playback(asked) if isinstance(asked, Playback) else plan(asked)
    print(json.dumps([asdict(each) for each in processes]))
