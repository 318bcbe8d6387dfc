"""Rules about the source that import-linter cannot hold."""

import re
from collections import Counter
from pathlib import Path
from typing import get_args

import pytest

import vdsim_ros
from vdsim_ros.sim.sensors.registry import SENSOR_TYPES
from vdsim_ros.spec.scene.stack import Profile
from vdsim_ros.topics.encoding import typestore
from vdsim_ros.topics.profiles.registry import PROFILE_TYPES

PACKAGE = Path(vdsim_ros.__path__[0])
SOURCES = {path.relative_to(PACKAGE).as_posix(): path.read_text() for path in PACKAGE.rglob("*.py")}


def test_each_public_class_name_has_one_meaning():
    names = [
        name for text in SOURCES.values() for name in re.findall(r"(?m)^class ([A-Z]\w*)", text)
    ]
    assert [name for name, count in Counter(names).items() if count > 1] == []


@pytest.mark.parametrize(
    ("private", "module"),
    [
        (r"numba\.(core|np)\b|\.overloads\b|\.call_conv\b", "physics/jit/numba_internals.py"),
        (
            r"rclpy\.impl|\bhandle\.\w+\(|\._state_machine|_parameter_overrides",
            "ros/rclpy_internals.py",
        ),
    ],
)
def test_a_private_api_is_used_in_one_module(private, module):
    assert [path for path, text in SOURCES.items() if re.search(private, text)] == [module]


def test_scenes_accept_exactly_the_command_profiles_of_the_table():
    assert set(get_args(Profile)) == set(PROFILE_TYPES)


def test_each_sensor_is_listed_under_its_own_type_and_has_a_known_message():
    for word, sensor in SENSOR_TYPES.items():
        assert get_args(sensor.model_fields["type"].annotation) == (word,)
        assert "header" in dict(typestore().fielddefs[sensor.MESSAGE_TYPE][1])


def test_each_folder_of_tests_mirrors_one_of_the_package():
    tests = Path(__file__).parent
    folders = {path.parent.relative_to(tests) for path in tests.rglob("test_*.py")}
    assert [each for each in folders if not (PACKAGE / each).is_dir()] == [Path("stored")]
