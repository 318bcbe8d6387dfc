"""The random distributions of one parameter.

A value is its distribution's quantile at a probability that comes from a hash. It therefore
depends on no library's generator, and on no other case or parameter.
"""

import hashlib
import math
import sys
from bisect import bisect_right
from collections.abc import Callable, Iterable
from itertools import accumulate, pairwise
from statistics import NormalDist
from typing import NamedTuple

from vdsim_ros.errors import naming, unknown
from vdsim_ros.formats.openscenario.templates.distribution_values import (
    constant,
    given_value,
    range_limits,
)
from vdsim_ros.formats.openscenario.templates.expressions import literal
from vdsim_ros.formats.openscenario.templates.parameters import (
    GivenValue,
    ParameterDeclaration,
    listed,
    written_value,
)
from vdsim_ros.formats.openscenario.templates.value_types import INTEGER_RANGES, converted
from vdsim_ros.formats.xml_file import XmlElement

MOST_POISSON_MEAN = 1_000_000
_DIGITS = 12
"""The significant digits of a drawn number. Maths libraries differ in the last few of a double."""
_LEAST_PROBABILITY = 1e-280
"""The least share of a normal distribution that a range may keep, lest a quantile underflow."""


class _Interval(NamedTuple):
    """The values that a draw may take. A whole number stands for all that round to it."""

    low: float
    high: float
    whole: bool

    @property
    def edges(self) -> tuple[float, float]:
        margin = 0.5 if self.whole else 0.0
        return self.low - margin, self.high + margin

    def text(self, number: float) -> str:
        number = round(number) if self.whole else float(f"{number:.{_DIGITS}g}")
        return literal(float(min(max(number, self.low), self.high)))


class _Fixed(NamedTuple):
    text: str

    def quantile(self, probability: float) -> str:
        return self.text


class _Uniform(NamedTuple):
    interval: _Interval

    def quantile(self, probability: float) -> str:
        low, high = self.interval.edges
        return self.interval.text(low * (1 - probability) + high * probability)


class _Normal(NamedTuple):
    """A truncated normal distribution of the value, or of its logarithm."""

    interval: _Interval
    logarithmic: bool
    mean: float
    scale: float
    """The standard deviation. It is negative where the upper tail is mirrored into the lower."""
    cumulative: tuple[float, float]
    """The standard normal distribution function at the interval's edges."""

    def quantile(self, probability: float) -> str:
        start, end = self.cumulative
        share = min(start + probability * (end - start), 1 - sys.float_info.epsilon)
        number = self.mean + self.scale * NormalDist().inv_cdf(max(share, sys.float_info.min))
        return self.interval.text(math.exp(min(number, 709.0)) if self.logarithmic else number)


_Part = _Fixed | _Uniform | _Normal
_WeightedParts = list[tuple[float, _Part]]


class RandomParameter(NamedTuple):
    """A parameter's distribution, as weighted parts of which each draw chooses one."""

    name: str
    where: str
    cumulative_weights: list[float]
    parts: list[_Part]

    def draw(self, seed: float, case: int) -> GivenValue:
        """Return the parameter's value in one case."""
        digest = hashlib.sha256(f"{literal(seed)} {case} {self.name}".encode()).digest()
        choice, probability = (
            (int.from_bytes(bits, "big") + 0.5) / 2**48 for bits in (digest[:6], digest[6:12])
        )
        part = self.parts[bisect_right(self.cumulative_weights, choice)]
        return GivenValue(part.quantile(probability), self.where)


def _interval(element: XmlElement, low: float, high: float, type_name: str) -> _Interval:
    """Return the values between two limits that a parameter of the given type can have."""
    if type_name in ("boolean", "dateTime"):
        element.fail(f"this gives numbers, but the parameter's type is {type_name}")
    if type_name not in INTEGER_RANGES:
        return _Interval(low, high, False)
    least, most = INTEGER_RANGES[type_name]
    low, high = math.ceil(max(low, least)), math.floor(min(high, most))
    if low > high:
        element.fail(f"the range holds no value of the parameter's type, {type_name}")
    return _Interval(low, high, True)


def _optional_limits(element: XmlElement) -> tuple[float, float]:
    return range_limits(element) if element.children else (-math.inf, math.inf)


def _uniform_part(element: XmlElement, type_name: str, excluded: Iterable[float] = ()) -> _Uniform:
    """Return the uniform distribution over a `<Range>`, less an upper limit that is `excluded`."""
    low, high = range_limits(element)
    if type_name in INTEGER_RANGES:
        with naming(element.where):
            converted(float(math.ceil(low)), type_name)
            converted(float(math.floor(high)), type_name)
        if high in excluded and low < high:
            high = math.ceil(high) - 1
    return _Uniform(_interval(element, low, high, type_name))


def _weight(element: XmlElement) -> float:
    if (weight := constant(element, "weight")) < 0:
        element.fail("weight: must not be negative")
    return weight


def _read_uniform(element: XmlElement, declaration: ParameterDeclaration) -> _WeightedParts:
    return [(1.0, _uniform_part(element, declaration.type_name))]


def _read_normal(element: XmlElement, declaration: ParameterDeclaration) -> _WeightedParts:
    """Read a normal or a log-normal distribution.

    The standard allows the latter a negative `expectedValue`, so that and `variance` are taken
    to be those of the logarithm.
    """
    logarithmic = element.tag == "LogNormalDistribution"
    mean, variance = constant(element, "expectedValue"), constant(element, "variance")
    interval = _interval(element, *_optional_limits(element), declaration.type_name)
    low, high = interval.edges
    if logarithmic:
        low, high = (math.log(edge) if edge > 0 else -math.inf for edge in (low, high))
    if variance < 0:
        element.fail("variance: must not be negative")
    if logarithmic and min(high, mean + 9 * math.sqrt(variance)) > 700:
        element.fail("the values are too large; expectedValue and variance are of their logarithm")
    if variance == 0 and low <= mean <= high:
        return [(1.0, _Fixed(interval.text(math.exp(mean) if logarithmic else mean)))]
    if variance > 0 and interval.low == interval.high and math.isfinite(high):
        return [(1.0, _Fixed(interval.text(interval.low)))]
    # Probabilities near 1 have few digits left, so a range above the mean is mirrored.
    scale = math.sqrt(variance) * (-1 if low > mean else 1)
    start = end = 0.0
    if scale:
        start, end = (math.erfc((mean - edge) / scale / math.sqrt(2)) / 2 for edge in (low, high))
    if abs(end - start) < _LEAST_PROBABILITY:
        element.fail("the distribution has no values within the range")
    return [(1.0, _Normal(interval, logarithmic, mean, scale, (start, end)))]


def _read_poisson(element: XmlElement, declaration: ParameterDeclaration) -> _WeightedParts:
    mean = constant(element, "expectedValue")
    if not 0 < mean <= MOST_POISSON_MEAN:
        element.fail(f"expectedValue: must be above 0 and at most {MOST_POISSON_MEAN:,}")
    low, high, _ = _interval(element, *_optional_limits(element), declaration.type_name)
    low, high = math.ceil(max(low, 0)), math.floor(min(high, INTEGER_RANGES["unsignedInt"][1]))
    if low > high:
        element.fail("the distribution has no values within the range")
    likeliest = int(min(max(math.floor(mean), low), high))
    reach = math.ceil(9 * math.sqrt(mean)) + 30  # what lies beyond has a probability below 1e-17
    counts = range(int(max(low, likeliest - reach)), int(min(high, likeliest + reach)) + 1)
    logarithms = [count * math.log(mean) - math.lgamma(count + 1) for count in counts]
    peak = max(logarithms)
    return [
        (math.exp(logarithm - peak), _Fixed(str(count)))
        for count, logarithm in zip(counts, logarithms, strict=True)
    ]


def _read_histogram(element: XmlElement, declaration: ParameterDeclaration) -> _WeightedParts:
    """Read a histogram. A whole number at which two bins meet belongs to the upper one."""
    bins = sorted(listed(element, "Bin"), key=range_limits)
    for lower, upper in pairwise(bins):
        if range_limits(upper)[0] < range_limits(lower)[1]:
            upper.fail(f"overlaps the bin in line {lower.line}")
    starts = {range_limits(one)[0] for one in bins}
    return [(_weight(one), _uniform_part(one, declaration.type_name, starts)) for one in bins]


def _read_set(element: XmlElement, declaration: ParameterDeclaration) -> _WeightedParts:
    return [
        (_weight(one), _Fixed(given_value(written_value(one), one, declaration).text))
        for one in listed(element, "Element")
    ]


_READERS: dict[str, Callable[[XmlElement, ParameterDeclaration], _WeightedParts]] = {
    "UniformDistribution": _read_uniform,
    "NormalDistribution": _read_normal,
    "LogNormalDistribution": _read_normal,
    "PoissonDistribution": _read_poisson,
    "Histogram": _read_histogram,
    "ProbabilityDistributionSet": _read_set,
}


def read_random_parameter(
    element: XmlElement, declaration: ParameterDeclaration
) -> RandomParameter:
    """Return the distribution that an element such as `<NormalDistribution>` gives a parameter."""
    if element.tag not in _READERS:
        element.fail(unknown("stochastic distribution", element.tag, _READERS))
    weighted = _READERS[element.tag](element, declaration)
    sums = list(accumulate(weight for weight, _ in weighted))
    if not 0 < sums[-1] < math.inf:
        element.fail("the weights must have a finite sum above 0")
    cumulative = [partial / sums[-1] for partial in sums]
    parts = [part for _, part in weighted]
    return RandomParameter(declaration.name, element.where, cumulative, parts)
