"""A sweep's results as one table."""

import csv
import io
import json
from collections import Counter
from collections.abc import Iterable
from typing import Any

from vdsim_ros.analysis.sweep.case import ERROR, FAILED, PASSED, CaseResult
from vdsim_ros.analysis.sweep.running import Sweep
from vdsim_ros.runs.verdict.junit_xml import JunitCase, junit_of


def figure_names(sweep: Sweep) -> list[str]:
    """Return the names of all figures, in the order of the cases and not of their ending."""
    results = (sweep.results[index] for index in sorted(sweep.results))
    return list(dict.fromkeys(name for result in results for name in result.figures))


def as_text(value: Any) -> str:
    """Return a key's value as text: a string as it is, and anything else as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def as_cell(value: Any) -> Any:
    """Return a key's value for a table: a number as it is, and anything else as text."""
    return value if type(value) in (int, float) else as_text(value)


def table_of(sweep: Sweep) -> tuple[list[str], list[list[Any]]]:
    """Return the header, and a row for each case that has ended, with None for a missing figure."""
    names = figure_names(sweep)
    rows = []
    for index, result in sorted(sweep.results.items()):
        row = [index + 1, *map(as_cell, sweep.cases[index].values())]
        rows.append([*row, *map(result.figures.get, names), result.verdict, result.message])
    return ["case", *sweep.plan.keys, *names, "verdict", "message"], rows


def link_of(results: Iterable[CaseResult]) -> str:
    """Return the first file that a failed case has kept, or else any case, or else no text."""
    failed_first = sorted(results, key=lambda result: result.verdict != FAILED)
    return next((path for result in failed_first for path in result.files.values()), "")


def tally(sweep: Sweep) -> str:
    """Return one line that counts the cases by verdict."""
    counts = Counter(result.verdict for result in sweep.results.values())
    facts = [f"{counts[PASSED]} passed", f"{counts[FAILED]} failed"]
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
    return csv_of(*table_of(sweep))


def csv_of(header: list[str], rows: list[list[Any]]) -> bytes:
    """Return a table as CSV, in which text stays text in a spreadsheet."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_inert, row) for row in [header, *rows])
    return text.getvalue().encode("utf-8", "replace")


def as_junit(sweep: Sweep) -> bytes:
    """Return the content of junit.xml, with a test for each case. One not run is an error."""
    tests = []
    for index, case in enumerate(sweep.cases):
        result = sweep.results.get(index, CaseResult(ERROR, "it was not run"))
        values = ", ".join(f"{key}={as_text(value)}" for key, value in case.items())
        failure, error = (
            result.message if result.verdict == each else None for each in (FAILED, ERROR)
        )
        name = f"case {index + 1}: {values}" if values else f"case {index + 1}"
        tests.append(JunitCase(sweep.name, name, failure, error))
    return junit_of(sweep.name, tests)
