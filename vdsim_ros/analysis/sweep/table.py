"""A sweep's results as one table."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from vdsim_ros.analysis.sweep.case import ERROR, FAILED, PASSED, CaseResult
from vdsim_ros.analysis.sweep.running import CaseOrigin, Sweep
from vdsim_ros.analysis.sweep.suite.parameter_keys import PARAMETERS
from vdsim_ros.analysis.sweep.texts import as_text as as_text
from vdsim_ros.analysis.sweep.texts import assignments
from vdsim_ros.runs.run import NOT_STOPPED
from vdsim_ros.runs.verdict.junit_xml import JunitCase, junit_of

_ORIGIN = "scenario", "distribution_case"
_BREAKS = re.compile(r"[\x00-\x1f\x85\u2028\u2029]")


def figure_names(sweep: Sweep) -> list[str]:
    """Return the names of all figures, in the order of the cases and not of their ending."""
    results = (sweep.results[index] for index in sorted(sweep.results))
    return list(dict.fromkeys(name for result in results for name in result.figures))


def as_cell(value: Any) -> Any:
    """Return a key's value for a table: a number as it is, and anything else as text."""
    return value if type(value) in (int, float) else as_text(value)


class CaseColumns:
    """The columns that say which case a row is of: in a suite its origin, and then its values.

    `others` names the table's other columns, from which that of a parameter must differ.
    """

    def __init__(self, sweep: Sweep, others: Sequence[str], but: str | None = None) -> None:
        self._sweep = sweep
        own = dict.fromkeys(key for case in sweep.cases for key in case)
        keys = [*(key for key in own if key not in sweep.plan.keys), *sweep.plan.keys]
        self._keys = [key for key in keys if key != but]
        self.header = list(self._keys)
        if sweep.is_suite:
            taken = {*_ORIGIN, *others}
            self.header = [*_ORIGIN, *(PARAMETERS * (key in taken) + key for key in self._keys)]

    def cells(self, origin: CaseOrigin, case: Mapping[str, Any]) -> list[Any]:
        """Return a case's cells, with None for a key that its scene does not vary."""
        values = [as_cell(case[key]) if key in case else None for key in self._keys]
        return [origin.scene.name, origin.number, *values] if self._sweep.is_suite else values


def _table(sweep: Sweep) -> tuple[list[str], Iterator[list[Any]]]:
    """Return the header, and the rows one by one."""
    names = figure_names(sweep)
    last = [*names, "verdict", "message"]
    columns = CaseColumns(sweep, ["case", *last])

    def row(index: int) -> list[Any]:
        result, case = sweep.results[index], columns.cells(sweep.origin(index), sweep.cases[index])
        return [index + 1, *case, *map(result.figures.get, names), result.verdict, result.message]

    return ["case", *columns.header, *last], map(row, sorted(sweep.results))


def table_of(sweep: Sweep) -> tuple[list[str], list[list[Any]]]:
    """Return the header, and a row for each case that has ended, with None for a missing figure."""
    header, rows = _table(sweep)
    return header, list(rows)


def case_lines(sweep: Sweep) -> Iterator[str]:
    """Yield a line for each case: its number, scene, case of a distribution and values, by tabs."""
    for index, case in enumerate(sweep.cases):
        scene, number = sweep.origin(index)
        fields = str(index + 1), scene.name, "-" if number is None else str(number)
        yield "\t".join(_BREAKS.sub(" ", each) for each in (*fields, assignments(case, case)))


def tally(sweep: Sweep) -> str:
    """Return one line that counts the cases by verdict."""
    results = sweep.results.values()
    counts = Counter(result.verdict for result in results)
    facts = [f"{counts[PASSED]} passed", f"{counts[FAILED]} failed"]
    if cut := sum(each.verdict == PASSED and NOT_STOPPED in each.message for each in results):
        facts[0] += f" ({cut} of those ran out of time before the scenario's stop trigger)"
    facts += [f"{counts[ERROR]} ended in an error"] if counts[ERROR] else []
    missing = len(sweep.cases) - len(sweep.results)
    facts += [f"{missing} not run"] if missing else []
    return f"{len(sweep.cases)} case{'s' * (len(sweep.cases) > 1)}: {', '.join(facts)}"


def _inert(cell: Any) -> Any:
    """Put a quote before a text that a spreadsheet would take for a formula."""
    risky = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if risky else cell


def as_csv(sweep: Sweep) -> bytes:
    """Return the content of results.csv."""
    return csv_of(*_table(sweep))


def csv_of(header: list[str], rows: Iterable[list[Any]]) -> bytes:
    """Return a table as CSV, in which text stays text in a spreadsheet."""
    text = io.StringIO()
    lines = (map(_inert, row) for row in chain([header], rows))
    csv.writer(text, lineterminator="\n").writerows(lines)
    return text.getvalue().encode("utf-8", "replace")


def as_junit(sweep: Sweep) -> bytes:
    """Return the content of junit.xml, with a test for each case. One not run is an error."""
    tests, keys = [], {scene: scene.telling_keys() for scene in sweep.scenes}
    for index, case in enumerate(sweep.cases):
        result = sweep.results.get(index, CaseResult(ERROR, "it was not run"))
        scene = sweep.origin(index).scene
        values = assignments(case, keys[scene])
        failure, error, output = (
            result.message if result.verdict == each else None for each in (FAILED, ERROR, PASSED)
        )
        name = f"case {index + 1}: {values}" if values else f"case {index + 1}"
        tests.append(JunitCase(scene.name, name, failure, error, output))
    return junit_of(sweep.name, tests)
