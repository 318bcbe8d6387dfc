"""The outcomes of a run's checks, and their form as `junit.xml`."""

from collections.abc import Sequence
from dataclasses import dataclass
from xml.etree import ElementTree

from vdsim_ros.formats.text import NOT_XML

RUNS_TO_ITS_END = "runs to its end"
"""This names the test case that stands for the run itself."""


@dataclass(frozen=True)
class Outcome:
    """The result of one check. `vehicle` is empty for a check of the whole run."""

    name: str
    vehicle: str
    passed: bool
    message: str


def junit(title: str, seconds: float, outcomes: Sequence[Outcome], error: str | None) -> bytes:
    """Return the JUnit XML of a run that lasted `seconds` and may have ended with an `error`.

    The run itself is a test case too, so that a run with no expectations is not an empty suite.
    """

    def add(parent: ElementTree.Element, tag: str, **keys: object) -> ElementTree.Element:
        texts = {key: NOT_XML.sub("\ufffd", str(value)) for key, value in keys.items()}
        return ElementTree.SubElement(parent, tag, texts)

    if all(outcome.name != RUNS_TO_ITS_END for outcome in outcomes):
        outcomes = [Outcome(RUNS_TO_ITS_END, "", True, ""), *outcomes]
    root = ElementTree.Element("testsuites")
    failures = sum(not outcome.passed for outcome in outcomes)
    counts = {"tests": len(outcomes), "failures": failures, "errors": int(bool(error))}
    suite = add(root, "testsuite", name=title, time=seconds, **counts)
    for outcome in outcomes:
        classname = f"{title}.{outcome.vehicle}".rstrip(".")
        case = add(suite, "testcase", classname=classname, name=outcome.name)
        if error and outcome.name == RUNS_TO_ITS_END:
            add(case, "error", message=error)
        if not outcome.passed:
            add(case, "failure", message=f"{outcome.vehicle or title}: {outcome.message}")
    ElementTree.indent(root)
    text: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return text + b"\n"
