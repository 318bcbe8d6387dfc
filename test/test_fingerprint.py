"""An edit to the code must invalidate what was compiled or computed before it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import vdsim_ros
from vdsim_ros.fingerprint import source_digest

IDENTIFY = """
from vdsim_ros.analysis.sweep.portable_case import simulator_build
from vdsim_ros.physics.jit.cache import kernel_folder
from vdsim_ros.runs.journal import build
print(kernel_folder().name, simulator_build(), build(), sep="\\n")
"""


def test_a_digest_follows_names_and_contents_in_subfolders_but_not_the_place(tmp_path):
    source = tmp_path / "one/inner/deeper/file.py"
    source.parent.mkdir(parents=True)
    source.write_text("a = 1")
    digests = [source_digest(tmp_path / "one")]
    assert source_digest(shutil.copytree("one", tmp_path / "two")) == digests[0]
    source.write_text("a = 2")
    digests.append(source_digest(tmp_path / "one"))
    source.rename(source.with_name("other.py"))
    digests.append(source_digest(tmp_path / "one"))
    assert len(set(digests)) == 3


def test_sweeps_and_bags_notice_any_edit_and_the_kernel_cache_only_its_own(tmp_path):
    package = shutil.copytree(vdsim_ros.__path__[0], tmp_path / "vdsim_ros")
    for name in ("package.xml", "catalog", "config"):
        (tmp_path / name).symlink_to(Path(vdsim_ros.__path__[0]).parent / name)
    own_cache = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache")}

    def identities():
        command = [sys.executable, "-c", IDENTIFY]
        return subprocess.check_output(command, env=own_cache, text=True).splitlines()

    before = identities()
    for folder in ("spec", "sim", "physics"):
        (package / folder / "new").mkdir()
        (package / folder / "new" / "module.py").write_text("")
        after = identities()
        changed = [old != new for old, new in zip(before, after, strict=True)]
        assert changed == [folder == "physics", True, True]
        before = after
