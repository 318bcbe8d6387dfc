"""The outcomes of a run's checks, and their form as `junit.xml`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple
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


class JunitCase(NamedTuple):
    """One test of a JUnit file, with the message of its failure or its error if it had one."""

    classname: str
    name: str
    failure: str | None = None
    error: str | None = None
    output: str | None = None
    """What else there is to say about it, such as its warnings."""


def junit(title: str, seconds: float, outcomes: Sequence[Outcome], error: str | None) -> bytes:
    """Return the JUnit XML of a run that lasted `seconds` and may have ended with an `error`.

    The run itself is a test case too, so that a run with no expectations is not an empty suite.
    """
    if all(outcome.name != RUNS_TO_ITS_END for outcome in outcomes):
        outcomes = [Outcome(RUNS_TO_ITS_END, "", True, ""), *outcomes]
    tests = [
        JunitCase(
            f"{title}.{each.vehicle}".rstrip("."),
            each.name,
            None if each.passed else f"{each.vehicle or title}: {each.message}",
            error if error and each.name == RUNS_TO_ITS_END else None,
        )
        for each in outcomes
    ]
    return junit_of(title, tests, time=seconds)


def _legal(value: object) -> str:
    return NOT_XML.sub("\ufffd", str(value))


def junit_of(title: str, tests: Sequence[JunitCase], **attributes: object) -> bytes:
    """Return the JUnit XML of one suite, which may have further attributes."""

    def add(parent: ElementTree.Element, tag: str, **keys: object) -> ElementTree.Element:
        texts = {key: _legal(value) for key, value in keys.items()}
        return ElementTree.SubElement(parent, tag, texts)

    root = ElementTree.Element("testsuites")
    failures = sum(test.failure is not None for test in tests)
    errors = sum(test.error is not None for test in tests)
    counts = {"tests": len(tests), "failures": failures, "errors": errors}
    suite = add(root, "testsuite", name=title, **attributes, **counts)
    for test in tests:
        case = add(suite, "testcase", classname=test.classname, name=test.name)
        for tag, message in (("error", test.error), ("failure", test.failure)):
            if message is not None:
                add(case, tag, message=message)
        if test.output:
            add(case, "system-out").text = _legal(test.output)
    ElementTree.indent(root)
    text: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return text + b"\n"
