"""The plan of one run or of several, with the frames that `plan.js` plays in it."""

import cmath
import math
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from typing import Any

import numpy as np

from vdsim_ros.runs.charts.axes import round_steps
from vdsim_ros.runs.charts.chart import INK, Plane
from vdsim_ros.runs.charts.svg import text_width
from vdsim_ros.runs.outlines import BodyOutline, scene_outlines
from vdsim_ros.runs.report.plan.playback import RunPlayback
from vdsim_ros.runs.report.plan.run_logs import PlanFrame, Pose
from vdsim_ros.runs.report.plan.scenery import scenery_elements
from vdsim_ros.runs.report.plan.sheet import (
    PLAN_WIDTH,
    UNITS_PER_METRE,
    PlanControls,
    PlanSheet,
    ZoomablePlan,
)
from vdsim_ros.runs.report.plan.timed_log import SAME_TIME
from vdsim_ros.runs.report.record import PlanVehicle
from vdsim_ros.runs.report.trace import CAPS

_HEIGHT = 480  # pixels
_READINGS = {"speed": "Speed (m/s)", "gap": "Gap (m)", "ttc": "TTC (s)"}
_READINGS |= {"clearance": "Clearance (m)"}
_UNKNOWN = BodyOutline("unknown", 0.0, 0.5, 0.5)
_VIEW_LENGTHS, _VIEW_SECONDS = 18, 3.0  # the view is as wide as so many vehicles, or their travel
_AHEAD = 0.15  # the share of the view by which its middle is ahead of the vehicle
_LONGEST_PATH_STEP = 0.5  # s; over a longer one, a straight line would cut corners
_MOST_ACTOR_PATHS = 6
_IN_LINE = 0.5  # m to either side of a body's axis


def _place(pose: Pose) -> complex:
    return complex(pose["x"], pose["y"])


def _readings(pose: Pose) -> list[str]:
    """Return the text of each of `_READINGS`, with a dash if there is nothing to measure."""
    known = {name: value for name, value in pose.items() if value < CAPS.get(name, math.inf)}
    return [f"{known[name]:.2f}" if name in known else "\u2013" for name in _READINGS]


def _side_for_name(pose: Pose, places: Plane, usual: int) -> int:
    """Return 1 for a body's right or -1 for its left: the side away from its nearest neighbour."""
    seen = (places - _place(pose)) * cmath.rect(1, -pose["yaw"])
    nearest = seen[np.argsort(np.abs(seen))[:2]][-1]  # the very nearest is its own place
    return usual if abs(nearest.imag) < _IN_LINE else int(math.copysign(1, nearest.imag))


def _index_at(times: Sequence[float], time: float) -> int:
    """Return the index of the first of these times that is not before `time`, or else the last."""
    return min(bisect_left(times, time - SAME_TIME), len(times) - 1)


def _clock(frame: PlanFrame) -> str:
    resets = f" after reset {frame.stretch}" if frame.stretch else ""
    return f"t = {frame.clock:.3f} s{resets}"


class _DrawnRun:
    """One run in the plan. Its vehicles and actors are numbered from `first_number` on."""

    def __init__(
        self,
        playback: RunPlayback,
        vehicles: Mapping[str, PlanVehicle],
        sheet: PlanSheet,
        first_number: int,
    ) -> None:
        self.playback, self.vehicles, self._sheet = playback, vehicles, sheet
        run, frames = playback.run, playback.frames
        names = [name for frame in frames for name in frame.actors]
        names += [name for frame in frames for name in frame.vehicles]  # these are drawn on top
        self.numbers = {name: at for at, name in enumerate(dict.fromkeys(names), first_number)}
        known = scene_outlines(run.environment.scene) if run.environment else {}
        spawned = run.summary.get("spawned", {})
        known |= {name: BodyOutline(**keys) for name, keys in spawned.items()}
        self.outlines = {name: known.get(name, _UNKNOWN) for name in self.numbers}
        self.times = [frame.time for frame in frames]

    def frame_at(self, time: float) -> PlanFrame:
        """Return the last frame that is not after `time`, or else the first, as `plan.js` does."""
        return self.playback.frames[max(bisect_left(self.times, time + SAME_TIME) - 1, 0)]

    def _numbers_of(self, pose: Pose) -> list[float]:
        """Return a pose as the plan's x and y, its turn in degrees, and its units per second."""
        place = complex(self._sheet.units(_place(pose)))
        turn = -math.degrees(math.remainder(pose["yaw"], math.tau))
        speed = abs(pose["speed"]) * UNITS_PER_METRE
        return [round(place.real), round(place.imag), round(turn, 1), round(speed)]

    def data(self) -> list[dict[str, Any]]:
        """Return the frames for `plan.js`."""
        return [
            {
                "time": round(frame.time, 6),
                "stretch": frame.stretch,
                "clock": _clock(frame),
                "poses": {
                    self.numbers[name]: self._numbers_of(pose)
                    for name, pose in (frame.actors | frame.vehicles).items()
                },
                "readings": {
                    self.numbers[name]: _readings(pose) for name, pose in frame.vehicles.items()
                },
                "hits": [
                    self.numbers[name]
                    for name, pose in frame.vehicles.items()
                    if pose.get("collision")
                ],
            }
            for frame in self.playback.frames
        ]

    def _path(self, name: str) -> str:
        """Return the path of a vehicle or an actor, as far as the frames are close enough."""
        frames = [f for f in self.playback.frames if name in f.vehicles or name in f.actors]
        poses = [each.vehicles.get(name) or each.actors[name] for each in frames]
        points = np.array([_place(pose) for pose in poses], complex)
        speeds = np.abs([pose["speed"] for pose in poses])
        seconds = np.diff([each.clock for each in frames])
        drivable = 0.1 + 2 * np.maximum(speeds[1:], speeds[:-1]) * seconds
        joined = (seconds <= _LONGEST_PATH_STEP) & (np.abs(np.diff(points)) <= drivable)
        pieces = np.split(points, np.flatnonzero(~joined) + 1)
        return "".join(self._sheet.path(each) for each in pieces if len(each) > 1)

    def paths(self) -> Iterator[str]:
        """Yield a line along each vehicle's path, and along each actor's if there are few."""
        others = [name for name in self.numbers if name not in self.vehicles]
        for name in others if len(others) <= _MOST_ACTOR_PATHS else ():
            yield f"<path class='actor-path' d='{self._path(name)}'/>"
        for name, vehicle in self.vehicles.items():
            yield f"<path class='trail' stroke='{vehicle.color}' d='{self._path(name)}'/>"

    def bodies(self, time: float, actor_color: str) -> Iterator[str]:
        """Yield each vehicle and actor with its name, where it is at this time."""
        frame = self.frame_at(time)
        poses = frame.actors | frame.vehicles
        places = np.array([_place(pose) for pose in poses.values()])
        is_over = not self.times[0] - SAME_TIME <= time <= self.times[-1] + SAME_TIME
        for name, outline in self.outlines.items():
            label, color = self.vehicles.get(name, (name, actor_color))
            x, y, turn, _ = self._numbers_of(poses[name]) if name in poses else (0, 0, 0, 0)
            classes = ["body", outline.kind, "charted" if name in self.vehicles else "actor"]
            classes += ["absent"] * (name not in poses) + ["over"] * is_over
            classes += ["hit"] * bool(poses.get(name, {}).get("collision"))
            center, length, width = (
                UNITS_PER_METRE * each for each in (outline.center, outline.length, outline.width)
            )
            usual = -1 if name in self.vehicles else 1
            toward = _side_for_name(poses[name], places, usual) if name in poses else usual
            front, nose = center + length / 2, min(length, width) / 2
            yield (
                f"<g class='{escape(' '.join(classes))}' data-number='{self.numbers[name]}' "
                f"style='color:{color};--x:{x};--y:{y};--turn:{turn}deg;--center:{center:.1f};"
                f"--toward:{toward};--side:{width / 2:.1f};--text:{text_width(label) / 2:.0f}'>"
                f"<rect x='{front - length:.1f}' y='{-width / 2:.1f}' width='{length:.1f}' "
                f"height='{width:.1f}'/><path d='M{front - nose:.1f} {-width / 2:.1f}"
                f"L{front:.1f} 0L{front - nose:.1f} {width / 2:.1f}'/>"
                f"<text>{escape(label)}</text></g>"
            )

    def notes(self) -> Iterator[str]:
        """Yield a sentence for each way in which the outlines may be wrong."""
        if _UNKNOWN in self.outlines.values():
            yield "Whatever has no known size is drawn as a small dashed square."
        if changed := [name for name, outline in self.outlines.items() if outline.changed]:
            yield f"These changed their size, and have their last one: {', '.join(changed[:20])}."


def _view_width(pose: Pose, outline: BodyOutline) -> float:
    """Return the metres across a view in which a vehicle and what is nearest can be seen."""
    usual = max(_VIEW_LENGTHS * outline.length, _VIEW_SECONDS * abs(pose["speed"]))
    nearest = pose.get("clearance", math.inf)
    to_nearest = (nearest + 2 * outline.length) if nearest < CAPS["clearance"] else 0.0
    width = min(max(usual, 2 * to_nearest * PLAN_WIDTH / _HEIGHT), 3 * usual)
    step = next(round_steps(width / 20))
    return step * math.ceil(width / step)


def plan_of(
    playbacks: Sequence[RunPlayback], vehicles: Sequence[Mapping[str, PlanVehicle]]
) -> tuple[ZoomablePlan, float, list[str]]:
    """Return the plan of runs that all have frames, the time at which it opens, and some notes.

    `vehicles` has the charted vehicles of each run, by name.
    """
    moments = [each.moment for each in playbacks if each.moment]
    moment = min(moments)
    leading = moments.index(moment)
    frames = playbacks[leading].frames
    opening = frames[_index_at([frame.time for frame in frames], moment.time)]
    pose = opening.vehicles[moment.vehicle]
    sheet = PlanSheet(_place(pose))
    runs: list[_DrawnRun] = []
    for playback, charted in zip(playbacks, vehicles, strict=True):
        runs.append(_DrawnRun(playback, charted, sheet, sum(len(each.numbers) for each in runs)))

    width = _view_width(pose, runs[leading].outlines[moment.vehicle])
    ahead = cmath.rect(_AHEAD * width, pose["yaw"])
    middle = sheet.origin + complex(ahead.real, ahead.imag * _HEIGHT / PLAN_WIDTH)
    times = sorted({round(time, 6) for run in runs for time in run.times})
    controls = PlanControls(
        frame=_index_at(times, opening.time),
        frames=len(times),
        clock=_clock(opening),
        readings=list(zip(_READINGS.values(), _readings(pose), strict=True)),
        vehicles={
            run.numbers[name]: each.label
            for run in runs
            for name, each in run.vehicles.items()
            if name in run.numbers
        },
        followed=runs[leading].numbers[moment.vehicle],
        jumps=[(_index_at(times, time), words) for time, words in _jumps(runs)],
    )
    elements = "".join(_elements(sheet, runs, opening.time, width))
    playback_data = {"times": times, "runs": [run.data() for run in runs]}
    plan = ZoomablePlan(sheet, elements, middle, width, _HEIGHT, controls, playback_data)
    return plan, opening.time, [note for run in runs for note in run.notes()]


def _jumps(runs: Sequence[_DrawnRun]) -> list[tuple[float, str]]:
    """Return the time and the name of each run's critical moment and events, in order of time."""
    jumps = []
    for playback in (run.playback for run in runs):
        assert playback.moment
        prefix = f"{playback.run.name}: " if len(runs) > 1 else ""
        own = [(playback.moment.time, playback.moment.words), *playback.events]
        jumps += [(time, prefix + words) for time, words in own]
    return sorted(jumps)


def _elements(
    sheet: PlanSheet, runs: Sequence[_DrawnRun], time: float, margin: float
) -> Iterator[str]:
    """Yield the SVG of the scenery, the paths, and the vehicles and actors at a time."""
    records = [run.playback.run for run in runs]
    if environment := next((each.environment for each in records if each.environment), None):
        frames = [frame for run in runs for frame in run.playback.frames]
        visited = np.array([_place(pose) for each in frames for pose in each.vehicles.values()])
        yield from scenery_elements(sheet, environment, visited, margin)
    for run in runs:
        yield from run.paths()
    for run in runs:
        own_color = next(iter(run.vehicles.values())).color
        yield from run.bodies(time, own_color if len(runs) > 1 else INK)
