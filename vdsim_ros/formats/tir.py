"""Magic Formula tire property files: PAC2002, MF 5.2 and MF 6.1."""

import hashlib
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import NoReturn

from vdsim_ros.errors import InputError, unknown
from vdsim_ros.formats.text import MEGABYTE, check_file, read_text
from vdsim_ros.physics.tir_coefficients import FITTED, SCALING

MAX_BYTES = 4 * MEGABYTE
_NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eEdD][-+]?\d+)?")
_HEADING = re.compile(r"\[([^\]]*)\]?.*|\((?!COMMENTS?\))\w+\)")
# The sections that are read, without their blanks and underscores. "" is the top of the file.
_SECTIONS = re.compile(
    r"|UNITS|MODEL|DIMENSIONS?|WHEEL|PARAMETERS?|INERTIAL?|VERTICAL|STRUCTURAL"
    r"|(OPERATING|T[IY]RE)CONDITIONS|(VERTICALFORCE|INCLINATIONANGLE)RANGE|SCALINGFACTORS"
    r"|(SCALING|LONGITUDINAL|LATERAL|ALIGNING|OVERTURNING|ROLLING|TURNSLIP|LOADEDRADIUS)"
    r"(COEFFICIENTS)?"
)
# For each key of [UNITS], the spellings of its units and their factors to SI.
_UNITS = {
    "LENGTH": {
        "meter m metre": 1,
        "mm millimeter millimetre": 1e-3,
        "cm centimeter": 1e-2,
        "inch in": 0.0254,
        "foot feet ft": 0.3048,
    },
    "FORCE": {
        "newton n": 1,
        "kn kilonewton knewton": 1e3,
        "dan dekanewton": 10,
        "pound_force lbf": 4.4482216152605,
        "kg_force": 9.80665,
    },
    "ANGLE": {"radian rad": 1, "degree deg": math.pi / 180},
    "MASS": {"kg kilogram": 1, "gram g": 1e-3, "tonne ton": 1e3, "pound_mass lbm": 0.45359237},
    "TIME": {"second sec s": 1, "millisecond ms": 1e-3},
    "PRESSURE": {"pascal pa": 1, "kpa kilopascal": 1e3, "bar": 1e5, "psi": 6894.757293168},
}
# Each dimensional key's powers of the units above.
_DIMENSIONS = {
    key: dict(zip(_UNITS, powers, strict=False))
    for keys, powers in {
        "UNLOADED_RADIUS WIDTH": (1,),
        "FNOMIN FZMAX": (0, 1),
        "CAMMIN CAMMAX": (0, 0, 1),
        "VERTICAL_STIFFNESS LONGITUDINAL_STIFFNESS LATERAL_STIFFNESS": (-1, 1),
        "VERTICAL_DAMPING": (-1, 1, 0, 0, 1),
        "LONGVL": (1, 0, 0, 0, -1),
        "IYY": (2, 0, 0, 1),
        "INFLPRES NOMPRES": (0, 0, 0, 0, 0, 1),
    }.items()
    for key in keys.split()
}
_OTHER_KEYS = "BREFF DREFF FREFF Q_V1 PFZ1 QSY1 QSY3 QSY8 PTX1 PTY1 PTY2 FITTYP USE_MODE"
# Every key that is used, with the neutral value that it has if the file lacks it.
_DEFAULTS = dict.fromkeys([*FITTED, *_DIMENSIONS, *_OTHER_KEYS.split()], 0.0)
_DEFAULTS |= dict.fromkeys([*SCALING, "LMY", "LSGKP", "LSGAL"], 1.0) | {"PKY4": 2.0}
_ALIASES = {"IP": "INFLPRES", "IP_NOM": "NOMPRES", "LKG": "LKYC", "QV1": "Q_V1"}
_ESSENTIAL = ("FNOMIN", "UNLOADED_RADIUS", "PCX1", "PDX1", "PKX1", "PCY1", "PDY1", "PKY1", "PKY2")
_MISSING = "missing, and there is no safe default"
_POSITIVE = (
    "FNOMIN",
    "UNLOADED_RADIUS",
    "LFZO",
    "LMUX",
    "LMUY",
    "LKX",
    "LKY",
    "LCX",
    "LCY",
    "PKX1",
)
_ONLY_MF61 = re.compile(r"PP[XYZ]\d|PKY[4-7]|PEY5|RBX3|RBY4|QDZ1[01]|LKYC|LKZC|PFZ1|QSY8")
# Patterns of keys that are not modelled, with what a note to the user calls them.
_IGNORED = {
    r"QSX\d+": "the overturning moment",
    r"QSY[24-7]": "the finer terms of rolling resistance",
    r"PD[XY]P\d|PKYP1|PHYP\d": "its turn-slip coefficients",
    r"FREQ_\w+": "rigid-ring dynamics",
    r"Q_FZ2|QFZ2": "non-linear vertical stiffness",
    r"LMUV": "friction that falls with sliding speed",
}
# For each accepted FITTYP, whether it selects the equations of MF 6.1.
_IS_MF61 = {0: False, 5: False, 6: False, 21: False, 51: False, 52: False, 61: True, 62: True}


class CoefficientError(InputError):
    """The value of `key` is wrong, whether the file or an override gave it."""

    def __init__(self, message: str, key: str = "") -> None:
        super().__init__(message)
        self.key = key


def coefficient_name(written: str) -> str:
    """Return the one name that we use for a key that files spell in several ways."""
    return _ALIASES.get(written.upper(), written.upper())


@dataclass(frozen=True)
class Tir:
    """The contents of a .tir file."""

    path: Path
    sha256: str
    values: Mapping[str, float]
    """Every key that is used, in SI; those that the file lacks have their neutral values."""
    lines: Mapping[str, int]
    """The line number of each key whose value comes from the file."""
    right_side: bool
    """Whether the values describe a right-hand tire, by TYRESIDE and the sign of USE_MODE."""
    asks_ellipse: bool
    """Whether the file's FE_METHOD asks for a friction ellipse."""
    ignored: tuple[str, ...]
    """The effects for which the file has coefficients, but which are not modelled."""
    faults: Mapping[str, str] = field(default_factory=dict)
    """Why the file gives no value for a key. Only an override of that key mends this."""
    unread: Mapping[str, str] = field(default_factory=dict)
    """This maps each key that we use, but that stands only in an ignored section, to that."""

    @property
    def modern(self) -> bool:
        """Tell whether the tire uses the equations of MF 6.1, and not those of MF 5.2."""
        return _IS_MF61[int(self.values["FITTYP"])]

    @property
    def ellipse(self) -> bool:
        """Tell whether combined slip uses a friction ellipse, by request or for lack of data."""
        return self.asks_ellipse or not all(
            self.values[key] for key in ("RBX1", "RCX1", "RBY1", "RCY1")
        )

    @property
    def nominal_load(self) -> float:
        """Return the scaled nominal load in N."""
        return self.values["FNOMIN"] * self.values["LFZO"]

    @property
    def notes(self) -> list[str]:
        """Return the warnings about what the file holds or lacks that changes the model."""
        notes = [f"not modelled: {', '.join(self.ignored)}"] if self.ignored else []
        if self.ellipse:
            notes.append("combined slip uses a friction ellipse, for lack of its own coefficients")
        for section in dict.fromkeys(self.unread.values()):
            keys = ", ".join(key for key, place in self.unread.items() if place == section)
            notes.append(f"{section} is not a section that we read, so its {keys} had no effect")
        return [f"{self.path}: {note}" for note in notes]

    def coefficients(self) -> dict[str, float]:
        """Return the values, with neutral ones for the keys that the file's version lacks."""
        neutral = {key: _DEFAULTS[key] for key in self.values if _ONLY_MF61.fullmatch(key)}
        return {**self.values, **({} if self.modern else neutral)}

    def changed(self, overrides: Mapping[str, float]) -> "Tir":
        """Return the tire with all the overrides in place. It is checked only after that."""
        named = {coefficient_name(key): value for key, value in overrides.items()}
        values = {**self.values, **named}
        flipped = (values["USE_MODE"] < 0) != (self.values["USE_MODE"] < 0)
        tir = replace(
            self,
            values=values,
            right_side=self.right_side != flipped,
            lines={key: line for key, line in self.lines.items() if key not in named},
            faults={key: fault for key, fault in self.faults.items() if key not in named},
            unread={key: place for key, place in self.unread.items() if key not in named},
        )
        for key in named:
            if key not in _DEFAULTS:
                raise CoefficientError(unknown("coefficient", key, _DEFAULTS), key)
        tir.checked()
        for key in named:
            if _ONLY_MF61.fullmatch(key) and not tir.modern:
                problem = f"{key} belongs to MF 6.1, and {self.path.name} is older"
                raise CoefficientError(problem, key)
        return tir

    def checked(self) -> "Tir":
        """Return this tire, or raise `CoefficientError` if a value is missing or unusable."""

        def refuse(key: str, problem: str) -> NoReturn:
            line = f":{self.lines[key]}" if key in self.lines else ""
            raise CoefficientError(f"{self.path}{line}: {key}: {problem}", key)

        def fail(key: str, problem: str) -> NoReturn:
            refuse(key, f"{problem}, got {self.values[key]:g}")

        for key, fault in self.faults.items():
            if fault != _MISSING:
                refuse(key, fault)
        if missing := list(self.faults):
            places = dict.fromkeys(self.unread[key] for key in missing if key in self.unread)
            why = "".join(f"; {place} is not a section that we read" for place in places)
            refuse(", ".join(missing), _MISSING + why)
        if self.values["FITTYP"] not in _IS_MF61:
            fail("FITTYP", "expected a Magic Formula version: 5, 6, 21, 52, 61 or 62")
        used = self.coefficients()
        for key in (*_ESSENTIAL, *_POSITIVE):
            if used[key] == 0 or (key in _POSITIVE and used[key] < 0):
                fail(key, "expected more than 0" if key in _POSITIVE else "expected other than 0")
        largest = {
            "PCX1": 3 / used["LCX"],
            "PCY1": 3 / used["LCY"],
            "QCZ1": 3,
            "RCX1": 3,
            "RCY1": 3,
            "PKY4": 3,
            "PKX3": 50,
        }
        for key, most in largest.items():
            if abs(used[key]) > most:
                fail(key, f"expected at most {most:g} in size")
        if used["PKY1"] * used["PKY2"] * used["PKY4"] >= 0:
            fail("PKY1", "expected a negative cornering stiffness, as in ISO axes")
        return self


def _entries(text: str) -> Iterator[tuple[int, str, str, str]]:
    """Yield the line number, section, key and value of each entry.

    A section is given as its heading. A block such as `(RIG)` counts as a section of its own.
    """
    section = ""
    for number, line in enumerate(text.split("\n"), 1):
        content = re.split("[$!]", line, maxsplit=1)[0].strip()
        key, equals, value = content.partition("=")
        if heading := _HEADING.fullmatch(content.upper()):
            section = (heading[0] if heading[1] is None else f"[{heading[1].strip()}]")[:60]
        elif equals and (value := value.strip().strip("'\"").strip()):
            yield number, section, coefficient_name(key.strip()), value


def _unit_scale(path: Path, line: int, key: str, word: str) -> float:
    """Return the factor to SI of the unit that an entry of [UNITS] names."""
    scales = {name: scale for names, scale in _UNITS[key].items() for name in names.split()}
    for spelling in (word.lower(), word.lower().removesuffix("s")):
        if spelling in scales:
            return scales[spelling]
    raise InputError(f"{path}:{line}: {key}: {unknown('unit', word, scales)}")


@lru_cache(maxsize=32)
def _parse(path: Path, sha256: str) -> Tir:
    """Return the file's tire, not yet checked, since overrides may still mend it."""
    values = dict(_DEFAULTS)
    lines: dict[str, int] = {}
    other_entries: dict[str, tuple[int, str]] = {}  # the line and text of every other key
    scales: dict[str, float] = {}  # the factor to SI for each key of [UNITS]
    ignored: dict[str, None] = {}  # an ordered set
    faults: dict[str, str] = {}
    unread: dict[str, str] = {}
    for line, heading, key, value in _entries(read_text(path, MAX_BYTES)):
        number = float(re.sub("[dD]", "e", value)) if _NUMBER.fullmatch(value) else math.nan
        section = re.sub(r"[][\s_-]", "", heading)
        if not _SECTIONS.fullmatch(section):
            unread |= {key: heading} if key in _DEFAULTS else {}
        elif section == "UNITS" and key in _UNITS:
            scales[key] = _unit_scale(path, line, key, value)
        elif key not in _DEFAULTS:
            other_entries[key] = line, value.upper()
            ignored |= {
                what: None
                for keys, what in _IGNORED.items()
                if abs(number) > 0 and re.fullmatch(keys, key)
            }
        elif key not in faults:
            if not abs(number) < 1e12:
                faults[key] = f"expected a number, got {value[:40]!r}"
            elif key in lines and values[key] != number:
                faults[key] = f"line {lines[key]} gives it another value"
            else:
                values[key] = number
            lines[key] = line
    if not faults and {*lines, *unread}.isdisjoint(FITTED):
        line, model = other_entries.get("PROPERTY_FILE_FORMAT", (0, ""))
        about = f":{line}: PROPERTY_FILE_FORMAT: {model!r} is" if model else ": it is"
        raise InputError(f"{path}{about} not a Magic Formula tire; it has none of the coefficients")
    faults |= {key: _MISSING for key in _ESSENTIAL if key not in lines}
    unread = {key: heading for key, heading in unread.items() if key not in lines}
    scales.setdefault("PRESSURE", scales.get("FORCE", 1) / scales.get("LENGTH", 1) ** 2)
    for key, powers in _DIMENSIONS.items():
        values[key] *= math.prod(scales.get(unit, 1) ** power for unit, power in powers.items())
    right = (other_entries.get("TYRESIDE", (0, ""))[1] == "RIGHT") != (values["USE_MODE"] < 0)
    ellipse = other_entries.get("FE_METHOD", (0, ""))[1] == "YES"
    return Tir(path, sha256, values, lines, right, ellipse, tuple(ignored), faults, unread)


def read_unchecked_tir(path: Path) -> Tir:
    """Read the tire as it is written. Apply overrides or check it before using its values."""
    check_file(path, MAX_BYTES)
    return _parse(path, hashlib.sha256(path.read_bytes()).hexdigest())


def read_tir(path: Path, overrides: Mapping[str, float] | None = None) -> Tir:
    """Read the tire, and check it after `overrides` have replaced its values."""
    return read_unchecked_tir(path).changed(overrides or {})
