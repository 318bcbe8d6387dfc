"""Which cases a sweep has: a grid, with the same random samples at each of its points."""

import math
import random
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from statistics import NormalDist
from typing import Any

from vdsim_ros.errors import InputError
from vdsim_ros.spec.core.source import Source
from vdsim_ros.spec.core.yaml_text import parse_yaml

MOST_CASES = 1_000_000
_NUMBER = r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?)\s*"
_WHOLE = r"\s*([-+]?\d{1,18})\s*"
_FORMS = {
    "--grid": "A,B,C or LOW:HIGH:COUNT or FIRST..LAST",
    "--random": "LOW:HIGH or MEAN+-DEVIATION or A,B,C or FIRST..LAST",
}


@dataclass(frozen=True)
class Plan:
    grid: dict[str, Sequence[Any]]
    samples: dict[str, Sequence[Any]]
    """As many values for each key."""

    @property
    def keys(self) -> list[str]:
        return [*self.grid, *self.samples]

    def cases(self) -> list[dict[str, Any]]:
        """The values of each. The last key changes fastest."""
        drawn = list(zip(*self.samples.values(), strict=True)) or [()]
        points = product(product(*self.grid.values()), drawn)
        return [dict(zip(self.keys, (*point, *draw), strict=True)) for point, draw in points]

    def settings(self, case: dict[str, Any]) -> dict[str, Source]:
        flags = dict.fromkeys(self.grid, "--grid") | dict.fromkeys(self.samples, "--random")
        return {key: Source(None, flags[key], key=key).holding(case[key]) for key in case}


def parse_plan(
    grids: Sequence[str], randoms: Sequence[str], samples: int | None, seed: int
) -> Plan:
    """From the flags' `KEY=VALUES` texts."""
    if not grids and not randoms:
        raise InputError("nothing to vary; pass --grid or --random, as in --grid terrain.mu=0.5,1")
    if bool(randoms) != (samples is not None):
        raise InputError("--random and --samples go together: what to draw, and how many times")
    if samples is not None and samples < 1:
        raise InputError(f"--samples: expected at least 1, got {samples}")
    seen: set[str] = set()
    grid = {at.key: _grid(at) for at in _assignments("--grid", grids, seen)}
    if (count := math.prod(map(len, grid.values())) * (samples or 1)) > MOST_CASES:
        raise InputError(f"that makes {count:,} cases; the most is {MOST_CASES:,}")
    drawn: dict[str, Sequence[Any]] = {}
    for at in _assignments("--random", randoms, seen):
        # A stream per key: more samples, or another key, leave the earlier draws as they were.
        stream, quantile = random.Random(f"{seed} {at.key}"), _distribution(at)
        drawn[at.key] = [quantile(stream.random()) for _ in range(samples or 0)]
    return Plan(grid, drawn)


def _assignments(flag: str, texts: Sequence[str], seen: set[str]) -> Iterator[Source]:
    for text in texts:
        key, _, values = (piece.strip() for piece in text.partition("="))
        if not (key and values):
            raise InputError(f"{flag} {text}: expected KEY={_FORMS[flag]}")
        at = Source(values, flag, key=key)
        if key.removesuffix("_deg") in seen:
            at.fail("this key is varied twice")
        seen.add(key.removesuffix("_deg"))
        yield at


def _numbers(pattern: str, at: Source) -> list[float] | None:
    found = re.fullmatch(pattern, at.content)
    return [float(each) for each in found.groups()] if found else None


def _grid(at: Source) -> Sequence[Any]:
    if not (numbers := _numbers(f"{_NUMBER}:{_NUMBER}:{_NUMBER}", at)):
        return _listed(at)
    low, high, count = numbers
    if not (count.is_integer() and 2 <= count <= MOST_CASES):
        at.fail(f"expected LOW:HIGH:COUNT with a count of 2 to {MOST_CASES:,}, got {count:g}")
    shares = [index / (count - 1) for index in range(int(count))]
    digits = 12 - math.ceil(math.log10(max(abs(low), abs(high), 1e-99)))  # 0.3, not 0.30000004
    values = [round(low + share * (high - low), digits) + 0.0 for share in shares]
    return [int(each) for each in values] if all(map(float.is_integer, values)) else values


def _distribution(at: Source) -> Callable[[float], Any]:
    """Its value for a share between 0 and 1."""
    if bounds := _numbers(f"{_NUMBER}:{_NUMBER}", at):
        low, high = bounds
        return lambda share: low + share * (high - low)
    if moments := _numbers(rf"{_NUMBER}(?:\+-|±){_NUMBER}", at):
        if moments[1] <= 0:
            at.fail(f"expected a standard deviation above 0, got {moments[1]:g}")
        return lambda share: NormalDist(*moments).inv_cdf(max(share, 1e-17))
    values = _listed(at)
    return lambda share: values[int(share * len(values))]


def _listed(at: Source) -> Sequence[Any]:
    text = at.content
    if ends := re.fullmatch(rf"{_WHOLE}\.\.{_WHOLE}", text):
        values: Sequence[Any] = range(int(ends[1]), int(ends[2]) + 1)
    elif re.fullmatch(rf"{_NUMBER}((:|\.\.|\+-|±){_NUMBER})+", text):
        values = []
    else:
        values = parse_yaml(f"[{text}]", at.holding(None)).plain()
        if len(values) == 1 and isinstance(values[0], list):  # it had its brackets already
            values = values[0]
    if not values:
        at.fail(f"expected {_FORMS[at.origin]}, got {text!r}")
    return values
