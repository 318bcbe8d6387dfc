"""A sweep's results as one table."""

import csv
import io
import json
from collections import Counter
from typing import Any

from vdsim_ros.analysis.sweep.case import ERROR, FAILED, PASSED
from vdsim_ros.analysis.sweep.running import Sweep


def figure_names(sweep: Sweep) -> list[str]:
    """Return the names of all figures, in the order of the cases and not of their ending."""
    results = (sweep.results[index] for index in sorted(sweep.results))
    return list(dict.fromkeys(name for result in results for name in result.figures))


def as_text(value: Any) -> str:
    """Return a key's value as text: a string as it is, and anything else as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def table_of(sweep: Sweep) -> tuple[list[str], list[list[Any]]]:
    """Return the header, and a row for each case that has ended, with None for a missing figure."""
    names = figure_names(sweep)
    rows = []
    for index, result in sorted(sweep.results.items()):
        values = sweep.cases[index].values()
        row = [
            index + 1,
            *(each if type(each) in (int, float) else as_text(each) for each in values),
        ]
        rows.append([*row, *map(result.figures.get, names), result.verdict, result.message])
    return ["case", *sweep.plan.keys, *names, "verdict", "message"], rows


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
    header, rows = table_of(sweep)
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_inert, row) for row in [header, *rows])
    return text.getvalue().encode("utf-8", "replace")
