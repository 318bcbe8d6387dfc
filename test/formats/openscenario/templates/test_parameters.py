"""Parameters' types, scopes, order and constraints."""

import pickle

import pytest

from support.xosc_templates import declarations, declare, declared_values, given, write_xosc
from vdsim_ros import InputError
from vdsim_ros.formats.openscenario.templates.parameters import ConstraintViolation
from vdsim_ros.formats.openscenario.templates.resolving import declared_parameters, resolve_scenario


@pytest.fixture
def resolve(tmp_path):
    def run(*declared, body="", **values):
        path = write_xosc(tmp_path / "a.xosc", declarations(*declared) + body)
        return resolve_scenario(path, given(**values))

    return run


@pytest.mark.parametrize(
    ("type_name", "text", "final"),
    [
        ("double", " 2.50 ", "2.5"),
        ("double", "1e2", "100"),
        ("int", "${6 / 2}", "3"),
        ("integer", "-3.0", "-3"),
        ("unsignedShort", "65535", "65535"),
        ("boolean", "1", "true"),
        ("boolean", "False", "false"),
        ("string", " 1.0", " 1.0"),
        ("string", "", ""),
        ("dateTime", "2024-02-29T12:00:00.5Z", "2024-02-29T12:00:00.5Z"),
    ],
)
def test_a_value_is_written_as_its_type_has_it(resolve, type_name, text, final):
    assert declared_values(resolve(declare("A", text, type_name))) == {"A": final}


@pytest.mark.parametrize(
    ("type_name", "text"),
    [
        *(("double", text) for text in ("1,5", "NaN", "1e999", "1_0", "", "${true}")),
        *(("int", text) for text in ("1.5", "${7 / 2}", "2147483648")),
        ("unsignedInt", "-1"),
        ("unsignedShort", "65536"),
        ("boolean", "yes"),
        ("dateTime", "2023-02-29T12:00:00"),
    ],
)
def test_a_value_that_does_not_fit_is_refused_where_it_was_written(resolve, type_name, text):
    with pytest.raises(InputError, match=rf"a\.xosc:3: .*value of A: .*\({type_name}\)"):
        resolve(declare("A", text, type_name))
    with pytest.raises(InputError, match=r"^--param: A: .*expected"):
        resolve(declare("A", "1", type_name), A=text)


def test_given_values_act_before_what_depends_on_them(resolve):
    declared = declare("Gap", "${2 * $V}"), declare("V", "${$Kph / 3.6}"), declare("Kph", "${1/0}")
    assert declared_values(resolve(*declared, Kph=36)) == {"Gap": "20", "V": "10", "Kph": "36"}
    with pytest.raises(InputError, match="--param: unknown parameter 'kph'; did you mean 'Kph'"):
        resolve(*declared, kph=36)


def test_a_long_chain_in_reverse_order_resolves(resolve):
    chain = [declare(f"P{index}", f"${{$P{index + 1} + 1}}") for index in range(2000)]
    assert declared_values(resolve(*chain, declare("P2000", 0)))["P0"] == "2000"


def test_a_circle_is_named(resolve):
    with pytest.raises(InputError, match=r"a\.xosc:4: .*circular reference: B -> C -> B$"):
        resolve(declare("A", "$B"), declare("B", "${$C + 1}"), declare("C", "$B"))
    with pytest.raises(InputError, match="circular reference: A -> A"):
        resolve(declare("A", "$A"))


def test_an_inner_declaration_hides_an_outer_one_within_its_element_only(resolve):
    inner = declarations(declare("B", "$A"), declare("A", "${$A + $C}"))
    body = f'<Story a="$A">{inner}<Act b="$B"/></Story><Story a="$A"/>'
    declared = declare("A", 1), declare("C", 10)
    first, second = resolve(*declared, body=body).all("Story")
    assert (first.text("a"), first.first("Act").text("b"), second.text("a")) == ("11", "11", "1")
    with pytest.raises(InputError, match=r"<Act>: b: '\$B': unknown parameter 'B'"):
        resolve(*declared, body=body + '<Act b="$B"/>')


def test_names_with_a_dollar_sign_become_bare(resolve, tmp_path):
    root = resolve(declare("$A", 1), body='<ParameterCondition parameterRef="$A" value="$A"/>', A=2)
    assert root.first("ParameterCondition").attributes == {"parameterRef": "A", "value": "2"}
    assert list(declared_values(root)) == declared_parameters(tmp_path / "a.xosc") == ["A"]


def test_words_are_joined_in_names_only(resolve):
    root = resolve(declare("A", 2), body='<Act name="${brake_ + $A}" eventRef="${$A + 1}"/>')
    assert root.first("Act").attributes == {"name": "brake_2", "eventRef": "3"}
    with pytest.raises(InputError, match="unknown word 'A'"):
        resolve(declare("A", 2), body='<Act value="${A + 1}"/>')


@pytest.mark.parametrize(
    ("declared", "body", "message"),
    [
        ([declare("Speed", 1)], '<Act v="$Sped"/>', r":3: <Act>: v: .*did you mean 'Speed'"),
        ([declare("A", 0)], '<Act v="${1/$A}"/>', r":3: <Act>: v: .*division by zero"),
        ([declare("A", 1)], '<Act v="$A * 2"/>', "expected one parameter"),
        ([declare("A", 1), declare("A", 2)], "", ":4: .*already declared, differently, in line 3"),
        ([declare("A", 1, "float")], "", "unknown parameterType 'float'"),
        ([declare("A", 1, "double", {"greater": 0})], "", "unknown rule"),
        ([declare("A", 1, "double", {})], "", "at least one <ValueConstraint>"),
        ([declare("A", 1, "double", {"lessThan": "x"})], "", "value: expected a number"),
        ([declare("A", "b", "string", {"lessThan": "c"})], "", "needs two numbers"),
        (['<ParameterDeclaration name="A" parameterType="string"/>'], "", "value is missing"),
    ],
)
def test_a_mistake_is_named(resolve, declared, body, message):
    with pytest.raises(InputError, match=message):
        resolve(*declared, body=body)


@pytest.mark.parametrize(
    ("type_name", "groups", "allowed", "refused"),
    [
        ("double", [{"greaterThan": 0, "lessOrEqual": 2}, {"equalTo": 5}], [2, 5], [0, 3]),
        ("int", [{"greaterOrEqual": 1, "lessThan": "${$Limit / 4}"}], [1, 2], [0, 3]),
        ("string", [{"equalTo": "Sunny"}, {"equalTo": "Night"}], ["Night"], ["sunny"]),
        ("string", [{"lessThan": 10, "notEqualTo": -4}], [9, -5], [10, "-4.0"]),
        ("boolean", [{"equalTo": "true"}], [1], ["false"]),
        (
            "dateTime",
            [{"lessThan": "2024-01-01T12:00:00"}],
            ["2024-01-01T13:00:00+02:00"],
            ["2024-01-01T12:00:00.1"],
        ),
    ],
)
def test_one_group_must_hold_with_all_its_constraints(resolve, type_name, groups, allowed, refused):
    declared = declare("A", allowed[0], type_name, *groups), declare("Limit", 10)
    for value in allowed:
        assert not resolve(*declared, A=value).first("ParameterDeclarations").children[0].children
    for value in refused:
        with pytest.raises(ConstraintViolation):
            resolve(*declared, A=value)


def test_a_violation_is_told_rather_than_the_failure_that_it_causes(resolve, tmp_path):
    time = declare("Time", "${10 / $Speed}", "double", {"lessThan": 60})
    with pytest.raises(ConstraintViolation, match=r"but it is 0 \(from --param\)") as caught:
        resolve(time, declare("Speed", 1, "double", {"greaterThan": 0}), Speed=0)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (str(copy), copy.parameter) == (str(caught.value), "Speed")
    assert copy.constraint == f"{tmp_path}/a.xosc:4: Speed must be greater than 0"
    with pytest.raises(InputError, match="division by zero"):
        resolve(time, declare("Speed", 0))
