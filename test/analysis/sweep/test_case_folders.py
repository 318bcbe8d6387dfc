"""The run folder that a Dask worker sends back."""

from pathlib import Path

from support.commands import write
from vdsim_ros.analysis.sweep import case_folders


def test_what_exceeds_the_limit_is_left_out_whole_and_is_named(monkeypatch):
    monkeypatch.setattr(case_folders, "MOST_SENT", 1000)
    sizes = {"report.html": 300, "ego.csv": 400, "bag/metadata.yaml": 10, "bag/0.db3": 600}
    for name, size in sizes.items():
        write(f"run/{name}", "x" * size)
    write("run/output.log", "early " * 100 + "last words")
    case_folders.unzip(case_folders.zipped(Path("run")), Path("back"))
    assert {each.name for each in Path("back").iterdir()} == {
        "output.log",
        "report.html",
        "ego.csv",
    }
    assert Path("back/ego.csv").read_text() == "x" * 400
    output, note = Path("back/output.log").read_text().splitlines()
    assert len(output) == 100 and output.endswith("last words")
    assert note.endswith("has left out the first 510 bytes of output.log, bag")
