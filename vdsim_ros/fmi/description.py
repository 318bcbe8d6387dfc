"""What an FMU says of itself: in its modelDescription.xml, and on its page of documentation."""

from html import escape
from xml.etree.ElementTree import Element, SubElement

from vdsim_ros import __version__
from vdsim_ros.fmi.contents import FmuContents, series

NEEDS = f"It needs Python with the package vdsim_ros {series(__version__)}.x where it runs."
_UNITS: dict[str, tuple[str, dict[str, float]]] = {
    "s": ("s", {"s": 1}),
    "m": ("m", {"m": 1}),
    "1/m": ("1/m", {"m": -1}),
    "m/s": ("m/s", {"m": 1, "s": -1}),
    "m/s²": ("m/s2", {"m": 1, "s": -2}),
    "rad": ("rad", {"rad": 1}),
    "rad/s": ("rad/s", {"rad": 1, "s": -1}),
    "N": ("N", {"kg": 1, "m": 1, "s": -2}),
    "N·m": ("N.m", {"kg": 1, "m": 2, "s": -2}),
    "J": ("J", {"kg": 1, "m": 2, "s": -2}),
    "Pa": ("Pa", {"kg": 1, "m": -1, "s": -2}),
    "°C": ("degC", {"K": 1, "offset": 273.15}),
}
"""The name that FMI tools give to each of our units, and the attributes of its `BaseUnit`."""

_PAGE = """<!DOCTYPE html>
<html lang="en"><meta charset="utf-8"><title>{name}</title>
<h1>{name}</h1>
<p>{description}</p>
<h2>What it needs</h2>
<p>This FMU holds a vehicle's data, and no simulator. It runs on 64-bit Linux.</p>
<ul>
<li>For an importer in Python, such as FMPy, install vdsim_ros in the same environment.</li>
<li>Start any other importer with <code>LD_PRELOAD</code> naming the shared library of that Python,
such as <code>libpython3.11.so.1.0</code>, and with <code>PYTHONPATH</code> naming the folders that
hold vdsim_ros and its dependencies. Keep a virtual environment that has the ROS wheels off its
<code>PATH</code>.</li>
</ul>
<p>The first run on a computer compiles the simulator, which takes a minute or two.</p>
<h2>Steps and errors</h2>
<p>Each communication step must be a whole multiple of the parameter <code>step</code>, and the
inputs are held during it. Any other step, an input that is not finite, or a vehicle that has tipped
over gives fmi2Fatal. The cause goes to standard error, and to the FMI log if debug logging is
on.</p>
<h2>Variables</h2>
<p>The axes are those of ISO 8855: x points forward, y left and z up.</p>
<table>
<tr><th>Name<th>Causality<th>Unit<th>Start<th>Least<th>Greatest<th>Meaning
{rows}
</table>
</html>
"""


def _attributes(**values: object) -> dict[str, str]:
    return {name: str(value) for name, value in values.items() if value is not None}


def complete_description(root: Element, contents: FmuContents) -> None:
    """Add what pythonfmu leaves out: units, bounds, exact starts, the step and the structure."""
    root.set("generationTool", f"vdsim_ros {__version__} with {root.get('generationTool')}")
    for element, variable in zip(root.iter("ScalarVariable"), contents.variables, strict=True):
        unit = _UNITS[variable.unit][0] if variable.unit else None
        element[0].attrib.update(
            _attributes(start=variable.start, unit=unit, min=variable.low, max=variable.high)
        )

    definitions = Element("UnitDefinitions")
    for name, base in _UNITS.values():
        SubElement(SubElement(definitions, "Unit", name=name), "BaseUnit", _attributes(**base))
    root.insert(1, definitions)  # the schema has it directly after CoSimulation
    step = contents.starts("parameter")["step"]
    experiment = _attributes(startTime=0.0, stopTime=round(10 / step) * step, stepSize=step)
    root.insert(
        [each.tag for each in root].index("ModelVariables"),
        Element("DefaultExperiment", experiment),
    )

    structure = next(root.iter("ModelStructure"))
    outputs, initial = list(structure.iter("Unknown")), SubElement(structure, "InitialUnknowns")
    for output in outputs:
        SubElement(initial, "Unknown", output.attrib)
        output.set(
            "dependencies", ""
        )  # no input acts before the next step, so no loop is algebraic


def documentation_page(contents: FmuContents) -> str:
    """Return the FMU's documentation/index.html."""
    rows = []
    for each in contents.variables:
        cells = each.name, each.causality, each.unit, each.start, each.low, each.high
        texts = ["" if cell is None else str(cell) for cell in (*cells, each.description)]
        rows.append("<tr>" + "".join(f"<td>{escape(text)}" for text in texts))
    name, description = escape(contents.name), escape(contents.description)
    return _PAGE.format(name=name, description=description, rows="\n".join(rows))
