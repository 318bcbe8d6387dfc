import numpy as np

from support.commands import write
from vdsim_ros.formats.tracks.track_file import read_track
from vdsim_ros.sim.environment.track import Track


def test_a_cached_track_is_the_files_own_even_after_an_edit_or_damage(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    for bend in (5, 6):
        path = write("line.csv", f"x,y,z\n0,0,0\n20,{bend},1\n40,0,2\n60,-5,2\n")
        fresh = Track(read_track(path))
        for attempt in ("first", "cached", "damaged", "mended"):
            for file in (tmp_path / "cache").glob("**/*.npz") if attempt == "damaged" else ():
                file.write_bytes(file.read_bytes()[:200])
            track = Track(path)
            assert np.array_equal(track.params, fresh.params) and np.array_equal(track.z, fresh.z)
    assert len(list((tmp_path / "cache").glob("**/*.npz"))) == 2
