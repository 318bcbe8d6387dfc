"""The typed values that conditions compare: variables, and parameters while a scenario runs."""

from typing import Any, NamedTuple

from vdsim_ros.errors import unknown
from vdsim_ros.formats.openscenario.elements import ScenarioElement
from vdsim_ros.formats.openscenario.templates.value_types import INTEGER_RANGES, RULES, TYPES

StoredValue = float | bool | str


class RuleTest(NamedTuple):
    """One of the standard's rules, and the value to compare with."""

    rule: str
    value: Any

    def passes(self, value: Any, slack: float = 0.0) -> Any:
        """Compare a value or an array. Numbers within `slack` are equal, and NaN never passes."""
        test = RULES[self.rule][1]
        if isinstance(self.value, str | bool):
            return test(value, self.value)
        excess = value - self.value
        return test(excess * (abs(excess) > slack), 0.0) & (excess == excess)


def read_rule(element: ScenarioElement, value: StoredValue | None = None) -> RuleTest:
    """Read the attributes `rule` and `value`. The value is a number unless it is given."""
    rule = element.word("rule", RULES)
    if isinstance(value, str | bool) and rule not in ("equalTo", "notEqualTo"):
        element.fail(f"rule: only a number can be {rule} another")
    return RuleTest(rule, element.number("value") if value is None else value)


class Variable(NamedTuple):
    """A declared variable or parameter."""

    key: str
    """This differs for two parameters of one name that are declared in different places."""
    initial: StoredValue
    is_whole: bool

    def value_in(self, element: ScenarioElement) -> StoredValue:
        """Return an element's attribute `value`, in this variable's type."""
        text = element.text("value")
        if isinstance(self.initial, bool):
            return element.flag("value")
        return text if isinstance(self.initial, str) else element.xml.number("value")


def _declared(declaration: ScenarioElement, kind: str, key: str) -> Variable:
    type_name = declaration.word(f"{kind}Type", TYPES)
    blanks: dict[str, StoredValue] = {"boolean": False, "string": "", "dateTime": ""}
    variable = Variable(key, blanks.get(type_name, 0.0), type_name in INTEGER_RANGES)
    return variable._replace(initial=variable.value_in(declaration))


def read_variable(element: ScenarioElement, kind: str) -> Variable:
    """Return the `variable` or the `parameter` that an element names, from the nearest scope."""
    name, tag = element.text(f"{kind}Ref"), f"{kind.title()}Declaration"
    known: list[str] = []
    scope = element.parent
    while scope:
        for declaration in scope.xml.all(f"{tag}s", tag):
            known.append(declaration.text("name"))
            if known[-1] == name:
                found = ScenarioElement(declaration, element.log, scope)
                return _declared(found, kind, f"{kind} {_path_of(scope)}{name}")
        scope = scope.parent
    element.fail(unknown(kind, name, known))


def _path_of(element: ScenarioElement) -> str:
    """Return the place of an element in its tree, as the indices that lead to it."""
    if element.parent is None:
        return ""
    index = [id(each) for each in element.parent.xml.children].index(id(element.xml))
    return f"{_path_of(element.parent)}{index}/"
