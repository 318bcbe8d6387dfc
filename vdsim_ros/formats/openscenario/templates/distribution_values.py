"""The numbers, ranges and values that both kinds of parameter distribution are written with."""

from vdsim_ros.errors import naming
from vdsim_ros.formats.openscenario.templates.expressions import as_number
from vdsim_ros.formats.openscenario.templates.parameters import (
    GivenValue,
    ParameterDeclaration,
    ParameterScope,
    is_literal,
    listed,
)
from vdsim_ros.formats.openscenario.templates.value_types import converted
from vdsim_ros.formats.xml_file import XmlElement


def constant(element: XmlElement, attribute: str) -> float:
    """Return an attribute that is a number, or an expression without parameters."""
    text = ParameterScope({}, {}).attribute(element, attribute)
    if (number := as_number(text)) is None:
        element.fail(f"{attribute}: expected a number, got {text!r:.60}")
    return number


def range_limits(parent: XmlElement) -> tuple[float, float]:
    """Return the lower and the upper limit of an element's one `<Range>`."""
    element, *others = listed(parent, "Range")
    if others:
        others[0].fail(f"<{parent.tag}> may have only one of these")
    low, high = constant(element, "lowerLimit"), constant(element, "upperLimit")
    if low > high:
        element.fail("lowerLimit is above upperLimit")
    return low, high


def given_value(text: str, element: XmlElement, declaration: ParameterDeclaration) -> GivenValue:
    """Return a value that an element gives a parameter. A literal must fit the parameter's type."""
    if is_literal(text):
        with naming(f"{element.where}: {declaration.name}"):
            converted(text, declaration.type_name)
    return GivenValue(text, element.where)
