"""Writing new values into a YAML text."""

import copy
import json
import random

from vdsim_ros.folders import share_folder
from vdsim_ros.spec.core.source import Source
from vdsim_ros.spec.core.yaml_text import parse_yaml
from vdsim_ros.spec.core.yaml_update import updated_yaml

SCENE = """\
# My scene
version: 3
description:   "Two cars"   # for the report

duration: 3e1
fleet:  # in starting order
    # the leader
    - name: a
      blueprint: sedan   # stock
      # level: L3
    # the chaser
    - {name: b,  blueprint: 'suv'}  # heavy
gears: [
  3.0,  # first
  2.0,  # second
]
seed:
# the end
"""
SHARED = """\
# shared
a: &car {mass: 1, size: &n 2}
b: *car  # same
c:
  <<: *car
  size: 3
d: &rows
- *n
- - 1
  - x: |
      two
      lines
    y:
e: {<<: [*car], rows: *rows}
"""
VALUES = [0, 1.0, 1e-7, True, None, "", "3e5", "no", "a: b, #c", "two\nlines", "é\u00a0😀", [], {}]
VALUES += [[1, [2, "x"]], {"name": "n", "start": {"x": 1.5}, "rows": [{"a": [1]}]}, "- x", "null"]


def read(text):
    return parse_yaml(text.removeprefix("\ufeff"), Source(None, "test")).plain()


def edited(text, edit):
    edit(document := read(text))
    result = updated_yaml(text, document)
    assert read(result) == document
    return result


def test_only_the_changed_values_change():
    def edit(scene):
        scene["description"], scene["fleet"][1]["blueprint"], scene["seed"] = "New", "van", 4
        scene["fleet"][0]["name"] = "renamed"

    wanted = SCENE.replace("Two cars", "New").replace("suv", "van").replace("seed:", "seed: 4")
    assert edited(SCENE, edit) == wanted.replace("name: a", "name: renamed")


def test_comments_follow_their_items():
    first, second, rest = (SCENE.index(each) for each in ("    # the l", "    # the c", "gears"))
    head, a, b, tail = SCENE[:first], SCENE[first:second], SCENE[second:rest], SCENE[rest:]
    assert edited(SCENE, lambda scene: scene["fleet"].pop(0)) == head + b + tail
    assert edited(SCENE, lambda scene: scene["fleet"].pop()) == head + a + tail
    assert edited(SCENE, lambda scene: scene["fleet"].reverse()) == head + b + a + tail
    inserted = edited(SCENE, lambda scene: scene["fleet"].insert(0, {"name": "c"}))
    assert inserted == head + "    - {name: c}\n" + a + b + tail
    assert edited(SCENE, lambda scene: scene["gears"].pop(0)) == SCENE.replace(
        "  3.0,  # first\n", ""
    )


def test_a_change_to_an_anchor_reaches_none_of_its_aliases():
    result = edited(SHARED, lambda document: document["a"].update(mass=5))
    assert "b: {mass: 1, size: 2}  # same\nc:\n  <<: *car\n  mass: 1\n  size: 3\n" in result
    assert "c:\n  size: 3\n" in edited(SHARED, lambda document: document["c"].pop("mass"))


def test_a_byte_order_mark_and_line_endings_stay():
    text = "\ufeff" + SCENE.replace("\n", "\r\n")
    assert edited(text, lambda scene: scene.update(duration=5)) == text.replace("3e1", "5")


def collections(value):
    if isinstance(value, dict | list):
        yield value
        for each in value.values() if isinstance(value, dict) else value:
            yield from collections(each)


def edit_at_random(document, rng):
    target, value = rng.choice(list(collections(document))), copy.deepcopy(rng.choice(VALUES))
    places, action = list(target if isinstance(target, dict) else range(len(target))), rng.random()
    if places and action < 0.4:
        target[rng.choice(places)] = value
    elif places and action < 0.65:
        del target[rng.choice(places)]
    elif isinstance(target, dict):
        target[rng.choice(["new", "1", "a b", "x"])] = value
    else:
        target.insert(rng.randint(0, len(target)), value)
        if action > 0.9:
            rng.shuffle(target)


def test_random_edits_of_every_shipped_file_read_back_and_keep_the_heading():
    files = [*share_folder().glob("config/scenes/*"), *share_folder().glob("catalog/*/**/*.yaml")]
    assert len(files) > 50
    rng = random.Random(0)
    for text in [each.read_text() for each in sorted(files)] + [SCENE, SHARED] * 20:
        text = f"# heading\n{text}"
        for _ in range(3):
            document = read(text)
            for _ in range(rng.randint(1, 4)):
                edit_at_random(document, rng)
            before, text = text, updated_yaml(text, document)
            assert json.dumps(read(text), sort_keys=True) == json.dumps(document, sort_keys=True)
            assert text.startswith("# heading\n"), (before, document)
