"""Autoware's map_projector_info.yaml is read as Autoware reads it."""

import pytest

from vdsim_ros.errors import InputError
from vdsim_ros.formats.roads.projector import MapProjector
from vdsim_ros.spec.scene.projector import ProjectorKeys, projector_beside

ORIGIN = (
    "vertical_datum: WGS84\nmap_origin:\n  latitude: 35.5\n  longitude: 139\n  altitude: 40.0\n"
)


def read(folder, text):
    (folder / "map_projector_info.yaml").write_text(f"projector_type: {text}")
    return projector_beside(folder / "lanelet2_map.osm")


@pytest.mark.parametrize(
    ("text", "projector"),
    [
        ("Local", MapProjector("Local")),
        ("local", MapProjector("Local")),
        ("MGRS\nvertical_datum: WGS84\nmgrs_grid: 54SUE", MapProjector("MGRS", mgrs_grid="54SUE")),
        (f"LocalCartesianUTM\n{ORIGIN}", MapProjector("LocalCartesianUTM", 35.5, 139)),
        (f"LocalCartesian\n{ORIGIN}scale_factor: 1", MapProjector("LocalCartesian", 35.5, 139)),
        (f"TransverseMercator\n{ORIGIN}", MapProjector("TransverseMercator", 35.5, 139)),
        (
            f"TransverseMercator\n{ORIGIN}scale_factor: 0.9999",
            MapProjector("TransverseMercator", 35.5, 139, scale_factor=0.9999),
        ),
    ],
)
def test_each_type_is_read_and_reads_back(tmp_path, text, projector):
    keys = read(tmp_path, text)
    assert {keys.projector} == {projector}
    assert ProjectorKeys.model_validate(keys.model_dump(exclude_none=True)) == keys


def test_a_folder_without_the_file_has_no_projector(tmp_path):
    assert projector_beside(tmp_path / "lanelet2_map.osm") is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("MGSR", ":1: projector_type: unknown value 'MGSR'; did you mean 'MGRS'"),
        ("MGRS", ":1: projector_type: MGRS needs the key mgrs_grid"),
        ("MGRS\nmgrs_grid: 54SU", ":2: mgrs_grid: expected an MGRS grid square"),
        ("LocalCartesian", ":1: projector_type: LocalCartesian needs the key map_origin"),
        (f"LocalCartesian\n{ORIGIN}".replace("35.5", "139"), ":4: map_origin.latitude: expected"),
        (f"LocalCartesianUTM\n{ORIGIN}".replace("35.5", "88"), ":3: map_origin: UTM reaches"),
        (f"TransverseMercator\n{ORIGIN}scale_factor: 0", ":7: scale_factor: expected at least"),
    ],
)
def test_faults_are_named_with_their_line(tmp_path, text, message):
    with pytest.raises(InputError, match=f"map_projector_info.yaml{message}"):
        read(tmp_path, text)
