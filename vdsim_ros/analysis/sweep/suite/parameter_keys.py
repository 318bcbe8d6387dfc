"""The keys by which a sweep's flags and tables name the parameters of scenarios."""

from collections.abc import Container

from vdsim_ros.spec.scene.playing import SETTING_KEYS

PARAMETERS = "scenario.parameters."
"""This begins the full key of a parameter."""
CASE_KEY, EGO_KEY, FILE_KEY = "scenario.case", "scenario.ego", "scenario.file"


def key_of_parameter(name: str) -> str:
    """Return a parameter's shortest key. That is its name, unless a scene has such a key too."""
    return PARAMETERS + name if name in SETTING_KEYS else name


def parameter_of_key(key: str, declared: Container[str]) -> str | None:
    """Return the name of the parameter that a key stands for, or None for any other key."""
    if key.startswith(PARAMETERS):
        return key.removeprefix(PARAMETERS)
    return key if key in declared and key not in SETTING_KEYS else None
