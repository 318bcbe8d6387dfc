from support.names import PINNED, public_names


def test_no_released_name_has_gone():
    pinned = set(PINNED.read_text().splitlines())
    assert len(pinned) > 500
    assert sorted(pinned - set(public_names())) == []


def test_names_that_have_moved_import_from_their_first_module():
    from vdsim_ros.spec import yaml_text
    from vdsim_ros.spec.source import MAX_VALUES, read_yaml

    assert (MAX_VALUES, read_yaml) == (yaml_text.MAX_VALUES, yaml_text.read_yaml)
