"""The `$name` references and `${...}` expressions that an attribute may hold.

Every number is a double, which holds all of the standard's integers exactly, and `/` never
truncates. `%` and `round` are those of IEEE 754, as in esmini: both take the nearest whole number,
and of two the even one. So `345 % 360` is -15, and `round(2.5)` is 2.

The errors raised here give only the cause. The caller adds the element and the attribute.
"""

import math
import operator
import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple, NoReturn

from vdsim_ros.errors import InputError, unknown

ParameterValue = float | bool | str

MOST_CHARACTERS = 4000
MOST_NESTING = 50
NAME = r"[A-Za-z_][A-Za-z0-9_]*"

_UNSIGNED = r"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_NUMBER = re.compile(rf"\s*[-+]?{_UNSIGNED}\s*", re.ASCII)
_TOKEN = re.compile(rf"{_UNSIGNED}|\$?{NAME}|\S")
REFERENCE = re.compile(rf"\${NAME}")


class _Operation(NamedTuple):
    symbol: str
    operands: int
    function: Callable[..., Any]
    logical: bool = False


def _remainder(dividend: float, divisor: float) -> float:
    if not divisor:
        raise ZeroDivisionError
    return math.remainder(dividend, divisor)


_CONSTANTS: dict[str, float | bool] = {"pi": math.pi, "true": True, "false": False}
_PREFIXES = {
    "-": _Operation("-", 1, operator.neg),
    "not": _Operation("not", 1, operator.not_, True),
}
_INFIXES = {
    operation.symbol: (precedence, operation)
    for precedence, operation in (
        (1, _Operation("or", 2, operator.or_, True)),
        (2, _Operation("and", 2, operator.and_, True)),
        (3, _Operation("+", 2, operator.add)),
        (3, _Operation("-", 2, operator.sub)),
        (4, _Operation("*", 2, operator.mul)),
        (4, _Operation("/", 2, operator.truediv)),
        (4, _Operation("%", 2, _remainder)),
    )
}
_FUNCTIONS = {
    operation.symbol: operation
    for operation in (
        _Operation("round", 1, round),
        _Operation("floor", 1, math.floor),
        _Operation("ceil", 1, math.ceil),
        _Operation("sqrt", 1, math.sqrt),
        _Operation("pow", 2, math.pow),
        _Operation("sin", 1, math.sin),
        _Operation("cos", 1, math.cos),
        _Operation("tan", 1, math.tan),
        _Operation("asin", 1, math.asin),
        _Operation("acos", 1, math.acos),
        _Operation("atan", 1, math.atan),
        _Operation("sign", 1, lambda number: (number > 0) - (number < 0)),
        _Operation("abs", 1, abs),
        _Operation("min", 2, min),
        _Operation("max", 2, max),
    )
}


def literal(value: ParameterValue) -> str:
    """Return a value as an attribute's text. A whole number is written as an integer."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    return str(int(value)) if value.is_integer() and abs(value) < 1e16 else repr(value)


def as_number(value: ParameterValue) -> float | None:
    """Return the finite number that a value is or spells, or else None."""
    if isinstance(value, float):
        return value
    if isinstance(value, str) and _NUMBER.fullmatch(value) and math.isfinite(float(value)):
        return float(value)
    return None


def as_boolean(value: ParameterValue) -> bool | None:
    """Return the boolean that a value is or spells, or else None."""
    return {"true": True, "false": False}.get(literal(value).strip().lower())


def _apply(operation: _Operation, values: list[ParameterValue]) -> float | bool:
    operands = list(map(as_boolean if operation.logical else as_number, values))
    if None in operands:
        needed = "true or false" if operation.logical else "a number"
        wrong = literal(values[operands.index(None)])
        raise InputError(f"{operation.symbol} needs {needed}, got {wrong!r:.60}")
    if operation.logical:
        return bool(operation.function(*operands))
    try:
        result = float(operation.function(*operands))
    except ZeroDivisionError:
        raise InputError("division by zero") from None
    except ValueError:
        arguments = ", ".join(map(literal, values))
        raise InputError(f"{operation.symbol}({arguments}) is not defined") from None
    except OverflowError:
        result = math.inf
    if not math.isfinite(result):
        raise InputError(f"the result of {operation.symbol} is too large for a double")
    return result


class Expression(NamedTuple):
    """A parsed expression or reference."""

    names: tuple[str, ...]
    """The parameters that it uses."""
    steps: tuple[float | bool | str | _Operation, ...]
    """Its constants, parameters' names and operations, in postfix order."""

    def evaluate(self, parameters: Mapping[str, ParameterValue]) -> ParameterValue:
        """Return the result, given a value for each of `names`."""
        stack: list[ParameterValue] = []
        for step in self.steps:
            if isinstance(step, _Operation):
                stack[-step.operands :] = [_apply(step, stack[-step.operands :])]
            else:
                stack.append(parameters[step] if isinstance(step, str) else step)
        return stack[0]


class _ExpressionParser:
    """Turns the text between the braces into `steps`, by precedence climbing."""

    def __init__(self, text: str) -> None:
        self._tokens = ["", *reversed(_TOKEN.findall(text))]  # the next one is last
        self.steps: list[float | bool | str | _Operation] = []
        self._infixes(0, 0)
        if self._tokens[-1]:
            self._refuse("an operator")

    def _refuse(self, expected: str) -> NoReturn:
        found = f"{self._tokens[-1]!r:.60}" if self._tokens[-1] else "the end"
        raise InputError(f"expected {expected}, got {found}")

    def _take(self, token: str) -> None:
        if self._tokens[-1] != token:
            self._refuse(repr(token))
        self._tokens.pop()

    def _infixes(self, above: int, depth: int) -> None:
        """Read operands for as long as the operators between them rank higher than `above`."""
        self._operand(depth)
        while self._tokens[-1] in _INFIXES and _INFIXES[self._tokens[-1]][0] > above:
            precedence, operation = _INFIXES[self._tokens.pop()]
            self._infixes(precedence, depth)
            self.steps.append(operation)

    def _operand(self, depth: int) -> None:
        if depth > MOST_NESTING:
            raise InputError(f"nested deeper than the limit of {MOST_NESTING} levels")
        token = self._tokens[-1]
        if token in _PREFIXES:
            self._take(token)
            self._operand(depth + 1)
            self.steps.append(_PREFIXES[token])
        elif token in _FUNCTIONS:
            self._take(token)
            self._brackets(_FUNCTIONS[token].operands, depth)
            self.steps.append(_FUNCTIONS[token])
        elif token == "(":
            self._brackets(1, depth)
        else:
            self.steps.append(self._atom(token))
            self._take(token)

    def _brackets(self, arguments: int, depth: int) -> None:
        for before in "(" + "," * (arguments - 1):
            self._take(before)
            self._infixes(0, depth + 1)
        self._take(")")

    def _atom(self, token: str) -> float | bool | str:
        if token in _CONSTANTS:
            return _CONSTANTS[token]
        if REFERENCE.fullmatch(token):
            return token[1:]
        if _NUMBER.fullmatch(token):
            if (number := as_number(token)) is None:
                raise InputError(f"{token:.60} is too large for a double")
            return number
        if token in _INFIXES or not re.fullmatch(NAME, token):
            self._refuse("a value")
        if self._tokens[-2] == "(":
            raise InputError(unknown("function", token, _FUNCTIONS))
        raise InputError(f"unknown word {token!r:.60}; a parameter is written ${token:.60}")


@lru_cache(maxsize=2048)
def parse_expression(text: str) -> Expression:
    """Return the parsed form of a text that begins with a dollar sign."""
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"longer than the limit of {MOST_CHARACTERS:,} characters")
    if REFERENCE.fullmatch(text):
        return Expression((text[1:],), (text[1:],))
    if not (text.startswith("${") and text.endswith("}")):
        raise InputError("expected one parameter, as $name, or one expression, as ${...}")
    steps = _ExpressionParser(text[2:-1]).steps
    names = dict.fromkeys(step for step in steps if isinstance(step, str))
    return Expression(tuple(names), tuple(steps))
