"""Deterministic distributions, and the public suites."""

import csv
import itertools
import pickle

import pytest

from support.driving import reference
from support.xosc_templates import assignments, declare, given, limits, write_distribution
from vdsim_ros import InputError
from vdsim_ros.formats.openscenario.templates.distributions import file_kind, read_distribution
from vdsim_ros.formats.openscenario.templates.resolving import as_xml, resolve_scenario

DECLARED = (
    declare("A", 1, "double", {"lessThan": "$B"}),
    declare("B", 5, "int", {"greaterThan": 1}),
    declare("C", "c", "string"),
    declare("D", 0),
)


def single(name, inner):
    tag = "DeterministicSingleParameterDistribution"
    return f'<{tag} parameterName="{name}">{inner}</{tag}>'


def steps(name, low, high, step):
    return single(
        name, f'<DistributionRange stepWidth="{step}">{limits(low, high)}</DistributionRange>'
    )


def one_of(name, *values):
    elements = "".join(f'<Element value="{value}"/>' for value in values)
    return single(name, f"<DistributionSet>{elements}</DistributionSet>")


def together(*value_sets):
    tag = "DeterministicMultiParameterDistribution"
    sets = "".join(
        f"<ParameterValueSet>{assignments(**one)}</ParameterValueSet>" for one in value_sets
    )
    return f"<{tag}><ValueSetDistribution>{sets}</ValueSetDistribution></{tag}>"


def write(folder, *axes):
    return write_distribution(folder, f"<Deterministic>{''.join(axes)}</Deterministic>", *DECLARED)


def test_the_last_distribution_changes_fastest(tmp_path):
    pairs = [{"C": "x", "D": "1"}, {"C": "y"}]
    path = write(tmp_path, one_of("$A", 1, 2), together(*pairs), steps("B", 3, 5, 1))
    cases = pickle.loads(pickle.dumps(read_distribution(path)))
    axes = [[{"A": "1"}, {"A": "2"}], pairs, [{"B": "3"}, {"B": "4"}, {"B": "5"}]]
    assert (cases.axes, cases.count) == (axes, 12)
    for index, (a, pair, b) in enumerate(itertools.product(*axes)):
        assert {name: value.text for name, value in cases.case(index).items()} == a | pair | b
    assert cases.case(0)["A"].where == f"{path}:3: <Element>"
    for index in (-1, 12):
        with pytest.raises(InputError, match="the cases are 0 to 11"):
            cases.case(index)
    assert (file_kind(path), file_kind(cases.scenario)) == ("distribution", "scenario")
    assert read_distribution(cases.scenario) is None


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ((-0.3, 0.3, 0.1), "-0.3 -0.2 -0.1 0 0.1 0.2 0.3"),
        ((0, 1, 0.3), "0 0.3 0.6 0.9"),
        ((2, 2, 1), "2"),
        ((0, 1, "${1/3}"), f"0 {1 / 3} {2 / 3} 1"),
        ((0, 0.6, "${0.1 * 3}"), f"0 {0.1 * 3} 0.6"),
        ((0, 3e-9, 1e-9), "0 1e-09 2e-09 3e-09"),
    ],
)
def test_a_range_does_not_drift(tmp_path, written, expected):
    (axis,) = read_distribution(write(tmp_path, steps("A", *written))).axes
    assert [values["A"] for values in axis] == expected.split()


def test_every_broken_parameter_is_listed(tmp_path):
    cases = read_distribution(write(tmp_path, one_of("B", 1, 2)))
    assert [error.parameter for error in cases.violations(0)] == ["A", "B"]
    assert cases.violations(1) == cases.violations(0, given(B=2)) == []
    (error,) = cases.violations(1, given(A=2))
    assert error.constraint.endswith("base.xosc:3: A must be less than $B")
    assert "which is 2, but it is 2" in str(error)


@pytest.mark.parametrize(
    ("axes", "message"),
    [
        ([steps("A", 0, 1, 0)], "stepWidth: must be above 0"),
        ([steps("A", 1, 0, 1)], "lowerLimit is above"),
        ([steps("A", 0, 1e300, 1e-300)], "limit of 100,000 values"),
        ([steps(name, 0, 300, 1) for name in "ABD"], "limit of 10,000,000 cases"),
        ([steps("B", 0, 1, 0.5)], "B: expected a whole number"),
        ([one_of("A")], "at least one <Element>"),
        ([one_of("a", 1)], "did you mean 'A'"),
        ([one_of("A", 1), together({"A": 2})], "already varied"),
        ([single("A", "<UserDefinedDistribution/>")], "<UserDefinedDistribution>: not supported"),
        (["<Single/>"], "unknown element"),
    ],
)
def test_a_bad_distribution_is_refused(tmp_path, axes, message):
    with pytest.raises(InputError, match=rf"cases\.xosc:3: .*{message}"):
        read_distribution(write(tmp_path, *axes))


def test_the_guard_chooses_the_scenario(tmp_path):
    path = write(tmp_path, one_of("A", 1))
    moved = (tmp_path / "base.xosc").rename(tmp_path / "moved.xosc")
    with pytest.raises(InputError, match=r"<ScenarioFile>: .*base\.xosc: no such file"):
        read_distribution(path)
    assert (
        read_distribution(path, lambda named: named.resolve().with_stem("moved")).scenario == moved
    )


def test_the_public_suites_have_as_many_cases_as_esmini_counts():
    folder = reference("scenarios")
    rows = list(csv.DictReader((folder / "expected/variations.csv").read_text().splitlines()))
    assert len(rows) == 37
    for row in rows:
        assert read_distribution(folder / row["file"]).count == int(row["cases"]), row["file"]


def test_every_file_of_the_public_suites_resolves():
    paths = [
        path for path in reference("scenarios").rglob("*.xosc") if file_kind(path) != "catalog"
    ]
    assert len(paths) >= 80
    for path in paths:
        if cases := read_distribution(path):
            index = next(one for one in reversed(range(cases.count)) if not cases.violations(one))
            root = resolve_scenario(cases.scenario, cases.case(index))
        else:
            root = resolve_scenario(path)
        text = as_xml(root)
        assert '="$' not in text and "<Catalog" not in text, path
        assert root.first("Entities", "ScenarioObject", "Vehicle", "BoundingBox"), path
