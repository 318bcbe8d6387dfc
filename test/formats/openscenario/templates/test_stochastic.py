"""Stochastic distributions, against SciPy's distribution functions."""

import hashlib
import math
from collections import Counter

import pytest
from scipy import stats

from support.xosc_templates import declare, limits, write_distribution
from vdsim_ros import InputError
from vdsim_ros.formats.openscenario.templates.distributions import read_distribution

RUNS = 3000


def read(folder, type_name="double", attributes=f'numberOfTestRuns="{RUNS}"', **definitions):
    body = "".join(
        f'<StochasticDistribution parameterName="{name}">{inner}</StochasticDistribution>'
        for name, inner in definitions.items()
    )
    declared = [declare(name, 0, type_name) for name in definitions]
    path = write_distribution(folder, f"<Stochastic {attributes}>{body}</Stochastic>", *declared)
    return read_distribution(path)


def texts(cases, name="A"):
    return [cases.case(index)[name].text for index in range(cases.count)]


def uniform(low, high):
    return f"<UniformDistribution>{limits(low, high)}</UniformDistribution>"


def normal(mean, variance, inner="", tag="NormalDistribution"):
    return f'<{tag} expectedValue="{mean}" variance="{variance}">{inner}</{tag}>'


def log_normal(mean, variance, inner=""):
    return normal(mean, variance, inner, "LogNormalDistribution")


def poisson(mean, inner=""):
    return f'<PoissonDistribution expectedValue="{mean}">{inner}</PoissonDistribution>'


def histogram(*bins):
    inner = "".join(f'<Bin weight="{weight}">{limits(*ends)}</Bin>' for weight, *ends in bins)
    return f"<Histogram>{inner}</Histogram>"


def weighted(**weights):
    inner = "".join(f'<Element value="{text}" weight="{one}"/>' for text, one in weights.items())
    return f"<ProbabilityDistributionSet>{inner}</ProbabilityDistributionSet>"


LOG_NORMAL = stats.lognorm(0.5, scale=math.exp(-1))
CONTINUOUS = {
    "uniform": (uniform(-2, 6), stats.uniform(-2, 8).cdf),
    "normal": (normal(10, 4), stats.norm(10, 2).cdf),
    "truncated": (normal(10, 4, limits(9, 14)), stats.truncnorm(-0.5, 2, 10, 2).cdf),
    "far above": (normal(0, 1, limits(20, 21)), stats.truncnorm(20, 21).cdf),
    "far below": (normal(0, 1, limits(-21, -20)), stats.truncnorm(-21, -20).cdf),
    "log-normal": (log_normal(-1, 0.25), LOG_NORMAL.cdf),
    "log-normal, cut": (
        log_normal(-1, 0.25, limits(0, 0.4)),
        lambda x: LOG_NORMAL.cdf(x) / LOG_NORMAL.cdf(0.4),
    ),
    "histogram": (
        histogram((3, 4, 5), (1, 0, 2)),
        lambda x: 0.25 * stats.uniform(0, 2).cdf(x) + 0.75 * stats.uniform(4, 1).cdf(x),
    ),
}


@pytest.mark.parametrize("name", CONTINUOUS)
def test_numbers_follow_their_distribution(tmp_path, name):
    definition, cdf = CONTINUOUS[name]
    numbers = [float(text) for text in texts(read(tmp_path, A=definition))]
    assert stats.kstest(numbers, cdf).pvalue > 0.001


DISCRETE = {
    "uniform": ("int", uniform(-1.5, 2), dict.fromkeys(range(-1, 3), 1)),
    "normal": (
        "int",
        normal(1, 4, limits(0, 4)),
        {k: stats.norm(1, 2).cdf(k + 0.5) - stats.norm(1, 2).cdf(k - 0.5) for k in range(5)},
    ),
    "poisson": (
        "double",
        poisson(3, limits(1, 6)),
        {k: stats.poisson(3).pmf(k) for k in range(1, 7)},
    ),
    "histogram": ("int", histogram((2, 0, 2), (6, 2, 4)), {0: 1, 1: 1, 2: 2, 3: 2, 4: 2}),
    "set": ("string", weighted(never=0, car=3, bus=1, nor=0), {"car": 3, "bus": 1}),
}


@pytest.mark.parametrize("name", DISCRETE)
def test_whole_numbers_and_words_follow_their_weights(tmp_path, name):
    type_name, definition, weights = DISCRETE[name]
    counts = Counter(texts(read(tmp_path, type_name, A=definition)))
    assert set(counts) == set(map(str, weights))
    expected = [RUNS * weight / sum(weights.values()) for weight in weights.values()]
    assert stats.chisquare([counts[str(value)] for value in weights], expected).pvalue > 0.001


def test_rough_cases_stay_within_their_types_and_ranges(tmp_path):
    assert min(map(int, texts(read(tmp_path, "unsignedInt", A=normal(0, 9))))) == 0
    for definition in (normal(3, 0), normal(0, 1, limits(3, 3)), uniform(3, 3)):
        assert set(texts(read(tmp_path, A=definition))) == {"3"}
    numbers = list(map(int, texts(read(tmp_path, A=poisson(10_000)))))
    assert sum(numbers) / RUNS == pytest.approx(10_000, abs=4 * 100 / math.sqrt(RUNS))


def test_a_value_depends_only_on_the_seed_the_case_and_the_name(tmp_path):
    both = read(tmp_path, B=uniform(0, 1), A=uniform(0, 1))
    few = read(tmp_path, attributes='numberOfTestRuns="5" randomSeed="0.0"', A=uniform(0, 1))
    other = read(tmp_path, attributes='numberOfTestRuns="5" randomSeed="1.5"', A=uniform(0, 1))
    assert texts(few) == texts(both)[:5]
    assert not set(texts(few)) & set(texts(other))
    assert (few.count, few.axes) == (5, [])
    a, b = ([float(text) for text in texts(both, name)] for name in "AB")
    assert stats.pearsonr(a, b)[1] > 0.001
    # A stored sweep names its cases by number, so the recipe must never change.
    bits = hashlib.sha256(b"0 4 A").digest()[6:12]
    assert a[4] == pytest.approx(int.from_bytes(bits, "big") / 2**48, abs=1e-12)


@pytest.mark.parametrize(
    ("type_name", "definition", "message"),
    [
        ("int", uniform(0.2, 0.8), "holds no value"),
        ("unsignedInt", uniform(-5, 5), "expected a whole number from 0"),
        ("boolean", uniform(0, 1), "type is boolean"),
        ("double", normal(0, -1), "variance"),
        ("double", normal(0, 1, limits(100, 101)), "no values within"),
        ("double", normal(0, 0, limits(1, 2)), "no values within"),
        ("double", log_normal(0, 1, limits(-2, -1)), "no values within"),
        ("double", log_normal(1500, 1), "of their logarithm"),
        ("double", poisson(0), "expectedValue"),
        ("double", poisson(2, limits(-3, -1)), "no values within"),
        ("double", histogram((1, 0, 2), (1, 1, 3)), "overlaps"),
        ("string", weighted(a=0), "sum above 0"),
        ("string", weighted(a=2, b=-1), "negative"),
        ("double", weighted(a=1), "expected a number"),
        ("double", "<UserDefinedDistribution/>", "not supported"),
    ],
)
def test_a_bad_distribution_is_refused(tmp_path, type_name, definition, message):
    with pytest.raises(InputError, match=rf"cases\.xosc:3: .*{message}"):
        read(tmp_path, type_name, A=definition)


@pytest.mark.parametrize("runs", ["0", "2.5", "1e9"])
def test_the_number_of_runs_has_limits(tmp_path, runs):
    with pytest.raises(InputError, match="numberOfTestRuns"):
        read(tmp_path, attributes=f'numberOfTestRuns="{runs}"', A=uniform(0, 1))
