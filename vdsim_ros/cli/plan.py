"""The hidden `vdsim plan` command, which tells the launch file what processes to start.

The launch file runs it as a program, since it cannot count on importing our libraries.
"""

import json
from dataclasses import asdict
from pathlib import Path

from vdsim_ros.errors import InputError


def plan(arguments: str) -> None:
    """Turn the launch arguments, as a JSON object, into a JSON list of processes."""
    from vdsim_ros.ros.startup.plan import Playback, from_launch_arguments, plan, plan_playback
    from vdsim_ros.runs.result_files import stored_summary

    asked = from_launch_arguments(json.loads(arguments))
    output = None if isinstance(asked, Playback) or asked.overwrite else asked.output
    if output and stored_summary(Path(output)):
        raise InputError(f"output:={output}: holds a run; choose another, or add overwrite:=true")
    processes = plan_playback(asked) if isinstance(asked, Playback) else plan(asked)
    print(json.dumps([asdict(each) for each in processes]))
