"""Warnings about actors and events that are legal but unlikely to be what was meant."""

import math
import re
from collections.abc import Iterator, Sequence

from vdsim_ros.spec.scene.actors import ActorSpec
from vdsim_ros.spec.scene.events import EventSpec, triggers_in

_NEVER_SKIPPED = re.compile(r"t|collision|cones_hit|gear|lap|off_road|off_track|contact_..")


def traffic_warnings(actors: Sequence[ActorSpec], events: Sequence[EventSpec]) -> Iterator[str]:
    """Yield a warning for each doubtful actor, and for each trigger that may be missed."""
    actions = [action for event in events for action, _ in event.actions]
    set_going = {each.who for each in actions if each.speed or each.follow or each.teleport}
    for actor in actors:
        keys, start = actor.keys, actor.written["start"]
        if abs(keys.start.yaw or 0.0) > math.tau and "yaw" in start.entries():
            yield f"{start['yaw'].where}: this is in radians; for degrees, write yaw_deg"
        has_speed = (
            keys.start.speed or (keys.follow and keys.follow.speed) or keys.name in set_going
        )
        if (keys.path or keys.route or keys.follow) and not has_speed:
            yield f"{actor.written.where}: {keys.name} never moves, since nothing gives it a speed"
    for trigger in (each for event in events for each in triggers_in(event.when)):
        for name, bounds in trigger.signals.items():
            if bounds.min and bounds.min == bounds.max and not _NEVER_SKIPPED.fullmatch(name):
                yield (
                    f"{trigger.written[name].where}: it may never be exactly {bounds.min:g} at a "
                    "tick; give a `min` or a `max`"
                )
