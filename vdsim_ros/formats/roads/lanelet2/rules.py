"""What a lanelet's tags and regulatory elements say about its traffic."""

import math
import re

from vdsim_ros.formats.roads.lanelet2.osm_file import OsmElement, OsmFile

_FOR_ALL_VEHICLES = {"road", "highway", "play_street", "exit"}
_CARRIAGEWAY = _FOR_ALL_VEHICLES | {"bus_lane", "emergency_lane", "road_shoulder", "parking"}
_FOR_WALKING = {"walkway", "shared_walkway", "crosswalk", "stairs", "pedestrian_lane"}
_KNOWN_SUBTYPES = _CARRIAGEWAY | _FOR_WALKING | {"bicycle_lane", "rail"}
_SWITCHES = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}
_KMH, _MPH = 1 / 3.6, 0.44704
_SPEED_UNITS = {"": _KMH, "km/h": _KMH, "kmh": _KMH, "kph": _KMH, "m/s": 1.0, "mps": 1.0}
_SPEED_UNITS |= {"mph": _MPH, "m/h": _MPH}
_GERMAN_SIGNS = {"de274": "30", "de274_1": "30", "de310": "50"}
"""The limits in km/h of the signs whose names have no number, as the lanelet2 library has them."""


def subtype(lanelet: OsmElement) -> str:
    """Return a lanelet's subtype, which is `road` unless it says otherwise."""
    return lanelet.tags.get("subtype", "road")


def _switch(lanelet: OsmElement, key: str) -> bool:
    if (written := lanelet.tags[key].lower()) not in _SWITCHES:
        lanelet.tag_element(key).fail(f"{key}: expected yes or no, got {lanelet.tags[key]!r:.60}")
    return _SWITCHES[written]


def _key_for_cars(lanelet: OsmElement, key: str) -> str | None:
    """Return the most specific form of a tag's key that the lanelet has and that covers cars."""
    forms = (f"{key}:vehicle:car", f"{key}:vehicle", key)
    return next((form for form in forms if form in lanelet.tags), None)


def is_drivable(osm: OsmFile, lanelet: OsmElement) -> bool:
    """Tell whether cars may use a lanelet. Any `participant` tag overrules its subtype."""
    if key := _key_for_cars(lanelet, "participant"):
        return _switch(lanelet, key)
    if any(key.startswith("participant:") for key in lanelet.tags):
        return False
    if subtype(lanelet) not in _KNOWN_SUBTYPES:
        osm.note(lanelet, f"the unknown subtype {subtype(lanelet)!r:.40} is closed to cars")
    return subtype(lanelet) in _FOR_ALL_VEHICLES


def is_carriageway(lanelet: OsmElement) -> bool:
    """Tell whether a lanelet's subtype makes it part of the road, whoever may use it."""
    return subtype(lanelet) in _CARRIAGEWAY


def is_two_way(lanelet: OsmElement, drivable: bool) -> bool:
    """Tell whether a lanelet is used both ways. Without a tag, only those for walking are."""
    if key := _key_for_cars(lanelet, "one_way"):
        return not _switch(lanelet, key)
    return subtype(lanelet) in _FOR_WALKING and not drivable


def _speed(written: str) -> float | None:
    """Return a speed or a German sign's limit in m/s, or None if the text is neither."""
    text = re.sub(r"^de274(_1)?-", "", _GERMAN_SIGNS.get(written, written.lower()))
    parts = re.fullmatch(r"(\d+\.?\d*)\s*(\S*)", text[:40], re.ASCII)
    if parts is None or parts[2] not in _SPEED_UNITS or float(parts[1]) == 0:
        return None
    return float(parts[1]) * _SPEED_UNITS[parts[2]]


def _written_limits(osm: OsmFile, lanelet: OsmElement) -> list[tuple[OsmElement, str]]:
    """Return each text that gives the lanelet's speed limit, the overruling one first."""
    found = []
    for member in lanelet.members("regulatory_element"):
        rule = osm.relations.get(member.text("ref"))
        if rule is None:
            osm.note(lanelet, "a regulatory element that is not in the file is ignored")
        elif rule.tags.get("subtype") == "speed_limit":
            signs = [osm.ways.get(sign.text("ref")) for sign in rule.members("refers")]
            texts = [sign.tags["subtype"] for sign in signs if sign and "subtype" in sign.tags]
            found.append((rule, texts[0] if texts else rule.tags.get("sign_type", "")))
    if key := _key_for_cars(lanelet, "speed_limit"):
        found.append((lanelet, lanelet.tags[key]))
    return found


def speed_limit(osm: OsmFile, lanelet: OsmElement) -> float:
    """Return a lanelet's speed limit in m/s, or infinity if it states none."""
    for element, written in _written_limits(osm, lanelet):
        if speed := _speed(written):
            return speed
        osm.note(element, f"the speed limit {written!r:.40} is not understood, and is ignored")
    return math.inf
