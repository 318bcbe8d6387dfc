"""Parameters: their declarations, their constraints, and their values within a scope."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from vdsim_ros.errors import InputError, unknown
from vdsim_ros.formats.openscenario.templates.expressions import (
    MOST_CHARACTERS,
    NAME,
    ParameterValue,
    as_number,
    literal,
    parse_expression,
)
from vdsim_ros.formats.openscenario.templates.value_types import RULES, TYPES, compare, converted
from vdsim_ros.formats.xml_file import XmlElement

_JOINED_PART = re.compile(rf"\${NAME}|[\w ]+")


class GivenValue(NamedTuple):
    """A parameter's value from outside the scenario, with the place to name in errors."""

    text: str
    where: str


class ConstraintViolation(InputError):
    """A parameter has a value that its constraints do not allow.

    `constraint` gives the file, the line and the rule in words. It does not depend on the value,
    so the cases of a distribution can be counted by it.
    """

    def __init__(self, message: str, parameter: str, constraint: str) -> None:
        super().__init__(message)
        self.parameter = parameter
        self.constraint = constraint

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.parameter, self.constraint)


class ValueConstraint(NamedTuple):
    """A rule, and the bound as it is written."""

    rule: str
    bound: str
    element: XmlElement

    @property
    def words(self) -> str:
        """The rule and the bound, to follow "must be"."""
        return f"{RULES[self.rule][0]} {self.bound}"


class ParameterDeclaration(NamedTuple):
    """A parameter as it is written. One of its `groups` must hold, with all its constraints."""

    name: str
    type_name: str
    text: str
    groups: list[list[ValueConstraint]]
    element: XmlElement


def bare_name(element: XmlElement, attribute: str) -> str:
    """Return a parameter's name without the dollar sign that files of version 1.0 often give it."""
    return element.text(attribute).removeprefix("$")


def written_value(element: XmlElement) -> str:
    """Return the attribute `value`, which must be there, with any spaces that it has."""
    return element.attributes.get("value") or element.text("value")


def listed(parent: XmlElement, tag: str) -> list[XmlElement]:
    """Return an element's children, of which there must be some, and all with the given tag."""
    if not parent.children:
        parent.fail(f"expected at least one <{tag}>")
    for child in parent.children:
        if child.tag != tag:
            child.fail(f"expected <{tag}> in <{parent.tag}>")
    return parent.children


def _read_constraint(element: XmlElement) -> ValueConstraint:
    if element.text("rule") not in RULES:
        element.fail(unknown("rule", element.text("rule"), RULES))
    return ValueConstraint(element.text("rule"), written_value(element), element)


def read_declarations(owner: XmlElement) -> dict[str, ParameterDeclaration]:
    """Return the parameters that an element itself declares, by name."""
    found: dict[str, ParameterDeclaration] = {}
    for block in owner.all("ParameterDeclarations"):
        for element in block.children and listed(block, "ParameterDeclaration"):
            name, type_name = bare_name(element, "name"), element.text("parameterType")
            if not name or name.startswith("$"):
                element.fail(f"name: expected a parameter's name, got {element.text('name')!r:.60}")
            if name in found and element != found[name].element:
                first = found[name].element.line
                element.fail(f"{name} is already declared, differently, in line {first}")
            if type_name not in TYPES:
                element.fail(unknown("parameterType", type_name, TYPES))
            groups = [
                [_read_constraint(child) for child in listed(group, "ValueConstraint")]
                for group in element.children and listed(element, "ConstraintGroup")
            ]
            text = written_value(element)
            found[name] = ParameterDeclaration(name, type_name, text, groups, element)
    return found


def read_assignments(parent: XmlElement) -> dict[str, XmlElement]:
    """Return the `<ParameterAssignment>` children of an element, by their parameters' names."""
    found: dict[str, XmlElement] = {}
    for element in parent.children and listed(parent, "ParameterAssignment"):
        name = bare_name(element, "parameterRef")
        if name in found:
            element.fail(f"{name} is already assigned in line {found[name].line}")
        found[name] = element
    return found


def is_literal(text: str) -> bool:
    """Return whether an attribute's text is neither a reference nor an expression."""
    return not text.lstrip().startswith("$")


class ParameterScope:
    """The parameters of one element, which hide those of the same name in the `outer` scope.

    Each is evaluated when it is first needed, so their order does not matter. A `given` value
    takes the place of the text in the declaration.
    """

    def __init__(
        self,
        declarations: Mapping[str, ParameterDeclaration],
        given: Mapping[str, GivenValue],
        outer: "ParameterScope | None" = None,
    ) -> None:
        for name, value in given.items():
            if name not in declarations:
                raise InputError(f"{value.where}: {unknown('parameter', name, declarations)}")
        self.declarations = declarations
        self._given = given
        self._outer = outer
        self._values: dict[str, ParameterValue] = {}
        self._failures: dict[str, str] = {}

    def value(self, name: str) -> ParameterValue:
        """Return the value of a parameter that this scope itself declares."""
        if name in self._values:
            return self._values[name]
        chain = {name: None}  # each one waits for the next; a long chain would overflow recursion
        try:
            self._settle(chain)
        except InputError as error:
            self._failures.update(dict.fromkeys(chain, str(error)))
            raise
        return self._values[name]

    def _settle(self, chain: dict[str, None]) -> None:
        """Store the values of the parameters in `chain`, the last one first, and empty it."""
        while chain:
            current = next(reversed(chain))
            if current in self._failures:
                raise InputError(self._failures[current])
            needed = self._try_to_settle(self.declarations[current])
            if needed is None:
                chain.popitem()
            elif needed in chain:
                names = [*chain, needed]
                circle = " -> ".join(names[names.index(needed) :])
                raise InputError(f"{self._place(needed)}: circular reference: {circle}")
            else:
                chain[needed] = None

    def attribute(self, element: XmlElement, name: str) -> str:
        """Return an attribute of an element in this scope as a literal."""
        text = element.attributes.get(name) or element.text(name)
        if is_literal(text):
            return text
        if (name == "name" or name.endswith("Ref")) and (joined := self._joined(text.strip())):
            return joined
        return literal(self._evaluate(text.strip(), element, name))

    def violations(self) -> list[ConstraintViolation]:
        """Return an error for each parameter of this scope that breaks its constraints.

        A value that is ruled out may make another one fail, as by a division by zero. Such a
        failure is therefore raised only if there is no violation.
        """
        found, failure = [], None
        for declaration in self.declarations.values():
            try:
                if declaration.groups and (violation := self._violation(declaration)):
                    found.append(violation)
            except InputError as error:
                failure = failure or error
        if failure and not found:
            raise failure
        return found

    def _place(self, name: str) -> str:
        if name in self._given:
            return f"{self._given[name].where}: {name}"
        return f"{self.declarations[name].element.where}: value of {name}"

    def _owner(self, name: str) -> "ParameterScope | None":
        """Return the innermost scope that declares a name."""
        scope: ParameterScope | None = self
        while scope and name not in scope.declarations:
            scope = scope._outer
        return scope

    def _visible_names(self) -> list[str]:
        return [*self.declarations, *(self._outer._visible_names() if self._outer else ())]

    def _look_up(self, name: str) -> ParameterValue:
        if not (owner := self._owner(name)):
            raise InputError(unknown("parameter", name, self._visible_names()))
        return owner.value(name)

    def _try_to_settle(self, declaration: ParameterDeclaration) -> str | None:
        """Store a parameter's value, or return the name of one that must be settled first."""
        name = declaration.name
        text = self._given[name].text if name in self._given else declaration.text
        value: ParameterValue = text
        try:
            if not is_literal(text):
                expression, operands = parse_expression(text.strip()), {}
                for used in expression.names:
                    if used == name and self._outer and self._outer._owner(name):
                        operands[used] = self._outer._look_up(used)  # the one that it hides
                    elif used in self.declarations and used not in self._values:
                        return used
                    else:
                        operands[used] = self._look_up(used)
                value = expression.evaluate(operands)
            self._values[name] = converted(value, declaration.type_name)
        except InputError as error:
            shown = "" if is_literal(text) else f"{text!r:.80}: "
            raise InputError(f"{self._place(name)}: {shown}{error}") from None
        return None

    def _evaluate(self, text: str, element: XmlElement, attribute: str) -> ParameterValue:
        try:
            expression = parse_expression(text)
            return expression.evaluate({name: self._look_up(name) for name in expression.names})
        except InputError as error:
            element.fail(f"{attribute}: {text!r:.80}: {error}")

    def _joined(self, text: str) -> str | None:
        """Return a name that is written as `${brake_ + $Speed}`, or None for any other text.

        Joining words is esmini's extension of the standard.
        """
        if not (text.startswith("${") and text.endswith("}")) or len(text) > MOST_CHARACTERS:
            return None
        parts = [part.strip() for part in text[2:-1].split("+")]
        if len(parts) < 2 or not all(map(_JOINED_PART.fullmatch, parts)):
            return None
        if not all(self._owner(part[1:]) for part in parts if part[0] == "$"):
            return None
        words = [literal(self._look_up(part[1:])) if part[0] == "$" else part for part in parts]
        if sum(map(len, words)) > MOST_CHARACTERS or None not in map(as_number, words):
            return None
        return "".join(words)

    def _bound(self, constraint: ValueConstraint) -> ParameterValue:
        if is_literal(constraint.bound):
            return constraint.bound
        return self._evaluate(constraint.bound.strip(), constraint.element, "value")

    def _holds(self, constraint: ValueConstraint, value: ParameterValue, type_name: str) -> bool:
        bound = self._bound(constraint)
        try:
            return compare(value, constraint.rule, bound, type_name)
        except InputError as error:
            constraint.element.fail(f"value: {error}")

    def _violation(self, declaration: ParameterDeclaration) -> ConstraintViolation | None:
        name, type_name, _, groups, element = declaration
        value = self.value(name)
        broken = [
            [one for one in group if not self._holds(one, value, type_name)] for group in groups
        ]
        if not all(broken):
            return None
        bound = ""
        if len(groups) == 1:
            first = broken[0][0]
            element, words = first.element, first.words
            if not is_literal(first.bound):
                bound = f", which is {literal(self._bound(first))}"
        else:
            words = ", or ".join(" and ".join(one.words for one in group) for group in groups)
        constraint = f"{element.path}:{element.line}: {name} must be {words}"
        origin = f" (from {self._given[name].where})" if name in self._given else ""
        message = f"{constraint}{bound}, but it is {literal(value):.60}{origin}"
        return ConstraintViolation(message, name, constraint)
