"""The values of expressions, and the refusal of those that have none."""

import math
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vdsim_ros import InputError
from vdsim_ros.formats.openscenario.templates.expressions import literal, parse_expression

PARAMETERS = {"x": 3.0, "lane": "-4", "car": "golf", "on": True}


def evaluate(text):
    return parse_expression("${" + text + "}").evaluate(PARAMETERS)


VALUES = {
    "4 + 6 * 5": "34",
    "(4 + 6) * 5": "50",
    "10 - 3 - 2": "5",
    "24 / 4 / 2": "3",
    "2 * 7 % 4 + 1": "-1",
    "1 - 2 * 3 + 4": "-1",
    "7 / 2": "3.5",
    "-$x + 1": "-2",
    "2*-$x": "-6",
    "1--1": "2",
    "-0": "0",
    "1.5e3+.5+1.": "1501.5",
    "0.1 + 0.2": "0.30000000000000004",
    "1e300": "1e+300",
    "$lane * 2": "-8",
    "$car": "golf",
    "13 % 4": "1",
    "-15 % 360": "-15",
    "345 % 360": "-15",
    "round(2.5)": "2",
    "round(-3.5)": "-4",
    "round(2.51)": "3",
    "floor(-1.5)": "-2",
    "ceil(-1.5)": "-1",
    "-pow(2, $x) + sqrt(6.25)": "-5.5",
    "pow(-2, 2)": "4",
    "sign(-2) + 10 * sign(0) + 100 * sign(0.1)": "99",
    "max(abs(-2), min(1, 5))": "2",
    "not $on": "false",
    "not false and false": "false",
    "true or true and false": "true",
    "(true or true) and false": "false",
}


@pytest.mark.parametrize("text", VALUES)
def test_an_expression_has_its_value(text):
    assert literal(evaluate(text)) == VALUES[text]


def test_angles_are_in_radians():
    for text in ("sin(pi/6)", "cos(pi/3)", "tan(pi/4)/2", "asin(1)/pi", "acos(0)/pi"):
        assert evaluate(text) == pytest.approx(0.5, abs=1e-15)
    assert evaluate("4*atan(1)") == pytest.approx(math.pi, abs=1e-15)


REFUSALS = {
    "1 / ($x - 3)": "division by zero",
    "1 % 0": "division by zero",
    "sqrt(-1)": r"sqrt\(-1\) is not defined",
    "acos(2)": "not defined",
    "pow(-8, 0.5)": "not defined",
    "pow(0, -1)": "not defined",
    "pow(9, pow(9, 9))": "too large",
    "1 / (1e308 * 10)": "too large",
    "1e999": "too large",
    "$car + 1": "needs a number, got 'golf'",
    "$on + 1": "needs a number",
    "not 1": "needs true or false",
    "": "expected a value, got the end",
    "1 +": "expected a value",
    "2 ** 3": "expected a value",
    "1 2": "expected an operator",
    "1,5": "expected an operator",
    "1 < 2": "expected an operator",
    "1_000": "expected an operator",
    "(1": r"expected '\)'",
    "pow(1)": "expected ','",
    "sqrt(1, 2)": r"expected '\)'",
    "x + 1": r"a parameter is written \$x",
    "sqr(4)": "did you mean 'sqrt'",
    "__import__('os')": "unknown function",
}


@pytest.mark.parametrize("text", REFUSALS)
def test_a_bad_expression_is_refused_with_its_cause(text):
    with pytest.raises(InputError, match=REFUSALS[text]):
        evaluate(text)


def test_length_and_nesting_have_limits():
    assert evaluate("+".join("1" * 1900)) == 1900
    assert evaluate("1+2*(" * 50 + "0" + ")" * 50) == 2**50 - 1
    for text in ("(" * 900 + "1" + ")" * 900, "-" * 3000 + "1", "+".join("1" * 3000)):
        with pytest.raises(InputError, match="limit"):
            evaluate(text)


@settings(max_examples=200, deadline=None)
@given(st.lists(st.sampled_from([*"()+-*/%,01.$}", "$x", "$on", "pow", "not", "or", "1e308", "٣"])))
def test_any_tokens_give_a_finite_value_or_a_refusal(tokens):
    with suppress(InputError):
        assert math.isfinite(evaluate(" ".join(tokens)))
