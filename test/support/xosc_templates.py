"""Small OpenSCENARIO files, written from the few elements that a test of templates is about."""

from vdsim_ros.formats.openscenario.templates.parameters import GivenValue


def write_xosc(path, body, version=(1, 3)):
    """Write a file whose `body` begins in line 3, and return its path."""
    header = f'<FileHeader revMajor="{version[0]}" revMinor="{version[1]}"/>'
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"<OpenSCENARIO>\n{header}\n{body}\n</OpenSCENARIO>\n", encoding="utf-8")
    return path


def declare(name, value, type_name="double", *groups):
    """Return a declaration on one line. Each group maps rules to their bounds."""
    constraints = "".join(
        "<ConstraintGroup>"
        + "".join(
            f'<ValueConstraint rule="{rule}" value="{bound}"/>' for rule, bound in group.items()
        )
        + "</ConstraintGroup>"
        for group in groups
    )
    attributes = f'name="{name}" parameterType="{type_name}" value="{value}"'
    return f"<ParameterDeclaration {attributes}>{constraints}</ParameterDeclaration>"


def declarations(*lines):
    """Return a block of declarations. The first shares the block's line."""
    return "<ParameterDeclarations>" + "\n".join(lines) + "</ParameterDeclarations>"


def assignments(**values):
    """Return a `<ParameterAssignment>` for each value."""
    return "".join(
        f'<ParameterAssignment parameterRef="{name}" value="{value}"/>'
        for name, value in values.items()
    )


def given(**values):
    """Return values as if the command line had given them."""
    return {name: GivenValue(str(value), "--param") for name, value in values.items()}


def declared_values(element):
    """Return the value of each parameter that a resolved element declares."""
    found = element.all("ParameterDeclarations", "ParameterDeclaration")
    return {one.attributes["name"]: one.attributes["value"] for one in found}


def write_distribution(folder, body, *declared):
    """Write a scenario with the given declarations and a distribution of it; return the latter."""
    write_xosc(folder / "base.xosc", declarations(*declared))
    inner = f'<ScenarioFile filepath="..\\base.xosc"/>{body}'
    top = f"<ParameterValueDistribution>{inner}</ParameterValueDistribution>"
    return write_xosc(folder / "variations" / "cases.xosc", top)


def limits(low, high):
    """Return a `<Range>`."""
    return f'<Range lowerLimit="{low}" upperLimit="{high}"/>'
