"""The cases of a sweep: a grid, with the same random samples at each of its points."""

import math
import random
import re
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from statistics import NormalDist
from typing import Any

from vdsim_ros.errors import InputError
from vdsim_ros.spec.core.source import Source
from vdsim_ros.spec.core.yaml_text import parse_yaml

MOST_CASES = 1_000_000
PROBES, HALVINGS = 9, 7
"""The first values of a `boundary` key, and how often an interval between two of them is halved."""
_NUMBER = r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?)\s*"
_WHOLE = r"\s*([-+]?\d{1,18})\s*"
_FORMS = {
    "--grid": "A,B,C or LOW:HIGH:COUNT or FIRST..LAST",
    "--random": "LOW:HIGH or MEAN+-DEVIATION or A,B,C or FIRST..LAST",
    "--boundary": "LOW:HIGH",
}


@dataclass(frozen=True)
class Plan:
    """The values that each varied key takes."""

    grid: dict[str, Sequence[Any]]
    samples: dict[str, Sequence[Any]]
    """The random draws of each key. All keys have the same number of them."""
    boundary: str | None = None
    """The key of `grid` whose range is searched for where the verdict changes, if there is one."""

    @property
    def keys(self) -> list[str]:
        return [*self.grid, *self.samples]

    @property
    def count(self) -> int:
        """The number of cases."""
        draws = max(map(len, self.samples.values()), default=1)
        return math.prod(map(len, self.grid.values())) * draws

    @property
    def searched_count(self) -> int:
        """The number of cases if a search for the `boundary` finds one change at each point."""
        return self.count // PROBES * (PROBES + HALVINGS) if self.boundary else self.count

    def cases(self) -> list[dict[str, Any]]:
        """Return each case's values by key. The samples change fastest, then the last grid key."""
        drawn = list(zip(*self.samples.values(), strict=True)) or [()]
        points = product(product(*self.grid.values()), drawn)
        return [dict(zip(self.keys, (*point, *draw), strict=True)) for point, draw in points]

    def without(self, keys: Container[str]) -> "Plan":
        """Return the plan in which these keys are not varied."""
        return Plan(
            {key: values for key, values in self.grid.items() if key not in keys},
            {key: values for key, values in self.samples.items() if key not in keys},
            None if self.boundary in keys else self.boundary,
        )

    def settings(self, case: dict[str, Any]) -> dict[str, Source]:
        """Return a case's values as settings, whose errors name the flag that they came from."""
        flags = dict.fromkeys(self.grid, "--grid") | dict.fromkeys(self.samples, "--random")
        flags |= {self.boundary: "--boundary"} if self.boundary else {}
        return {key: Source(None, flags[key], key=key).holding(case[key]) for key in case}


def check_count(count: int) -> None:
    """Refuse a number of cases that is beyond the limit."""
    if count > MOST_CASES:
        raise InputError(f"that makes {count:,} cases; the most is {MOST_CASES:,}")


def parse_plan(
    grids: Sequence[str], randoms: Sequence[str], samples: int | None, seed: int
) -> Plan:
    """Make a plan from the `KEY=VALUES` texts of `--grid` and `--random`, and draw its samples."""
    if not grids and not randoms:
        raise InputError("nothing to vary; pass --grid or --random, as in --grid terrain.mu=0.5,1")
    if bool(randoms) != (samples is not None):
        raise InputError("--random and --samples go together: what to draw, and how many times")
    if samples is not None and samples < 1:
        raise InputError(f"--samples: expected at least 1, got {samples}")
    seen: set[str] = set()
    grid = {source.key: _grid(source) for source in _assignments("--grid", grids, seen)}
    check_count(math.prod(map(len, grid.values())) * (samples or 1))
    drawn: dict[str, Sequence[Any]] = {}
    for source in _assignments("--random", randoms, seen):
        # A stream per key: more samples, or another key, leave the earlier draws as they were.
        stream = random.Random(f"{seed} {source.key}")
        quantile = _distribution(source)
        drawn[source.key] = [quantile(stream.random()) for _ in range(samples or 0)]
    return Plan(grid, drawn)


def parse_range(flag: str, text: str) -> tuple[str, float, float]:
    """Return the key and the two ends of a flag's `KEY=LOW:HIGH`."""
    [source] = _assignments(flag, [text], set())
    ends = _numbers(f"{_NUMBER}:{_NUMBER}", source)
    if not ends or ends[0] >= ends[1]:
        source.fail(f"expected LOW:HIGH with the lower first, got {source.content!r}")
    return source.key, ends[0], ends[1]


def _assignments(flag: str, texts: Sequence[str], seen: set[str]) -> Iterator[Source]:
    """Yield the values' text of each `KEY=VALUES`, and refuse a key that is already in `seen`."""
    for text in texts:
        key, _, values = (piece.strip() for piece in text.partition("="))
        if not (key and values):
            raise InputError(f"{flag} {text}: expected KEY={_FORMS[flag]}")
        source = Source(values, flag, key=key)
        if key.removesuffix("_deg") in seen:
            source.fail("this key is varied twice")
        seen.add(key.removesuffix("_deg"))
        yield source


def _numbers(pattern: str, source: Source) -> list[float] | None:
    found = re.fullmatch(pattern, source.content)
    return [float(each) for each in found.groups()] if found else None


def _grid(source: Source) -> Sequence[Any]:
    """Parse the values of one `--grid`."""
    if not (numbers := _numbers(f"{_NUMBER}:{_NUMBER}:{_NUMBER}", source)):
        return _listed(source)
    low, high, count = numbers
    if not (count.is_integer() and 2 <= count <= MOST_CASES):
        source.fail(f"expected LOW:HIGH:COUNT with a count of 2 to {MOST_CASES:,}, got {count:g}")
    shares = [index / (count - 1) for index in range(int(count))]
    digits = 12 - math.ceil(math.log10(max(abs(low), abs(high), 1e-99)))  # 0.3, not 0.30000004
    values = [round(low + share * (high - low), digits) + 0.0 for share in shares]
    return [int(each) for each in values] if all(map(float.is_integer, values)) else values


def _distribution(source: Source) -> Callable[[float], Any]:
    """Parse one `--random` into its quantile function, which maps 0 to 1 onto its values."""
    if bounds := _numbers(f"{_NUMBER}:{_NUMBER}", source):
        low, high = bounds
        return lambda share: low + share * (high - low)
    if moments := _numbers(rf"{_NUMBER}(?:\+-|±){_NUMBER}", source):
        if moments[1] <= 0:
            source.fail(f"expected a standard deviation above 0, got {moments[1]:g}")
        return lambda share: NormalDist(*moments).inv_cdf(max(share, 1e-17))
    values = _listed(source)
    return lambda share: values[int(share * len(values))]


def _listed(source: Source) -> Sequence[Any]:
    """Parse `FIRST..LAST`, or a list of YAML values with or without its brackets."""
    text = source.content
    if ends := re.fullmatch(rf"{_WHOLE}\.\.{_WHOLE}", text):
        values: Sequence[Any] = range(int(ends[1]), int(ends[2]) + 1)
    elif re.fullmatch(rf"{_NUMBER}((:|\.\.|\+-|±){_NUMBER})+", text):
        values = []
    else:
        values = parse_yaml(f"[{text}]", source.holding(None)).plain()
        if len(values) == 1 and isinstance(values[0], list):  # it had its brackets already
            values = values[0]
    if not values:
        source.fail(f"expected {_FORMS[source.origin]}, got {text!r}")
    return values
