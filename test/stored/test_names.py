from support.names import PINNED, public_names


def test_no_released_name_has_gone():
    pinned = set(PINNED.read_text().splitlines())
    assert len(pinned) > 500
    assert sorted(pinned - set(public_names())) == []


def test_names_that_have_moved_import_from_their_first_module():
    from vdsim_ros.spec import yaml_text
    from vdsim_ros.spec.source import MAX_VALUES, read_yaml

    assert (MAX_VALUES, read_yaml) == (yaml_text.MAX_VALUES, yaml_text.read_yaml)


def test_a_bag_can_still_be_written_and_converted_by_hand(tmp_path):
    from support.bags import read_bag
    from vdsim_ros.topics.bag_writer import BagWriter, convert_to_mcap
    from vdsim_ros.topics.encoding import encode
    from vdsim_ros.topics.graph import COLLISION

    writer = BagWriter(tmp_path)
    writer.write(writer.number(COLLISION), 5, encode(COLLISION.type, {"data": True}))
    writer.close()
    convert_to_mcap(tmp_path)
    assert [each.name for each in tmp_path.glob("bag_*")] == ["bag_0.mcap"]
    ((when, message, _),) = read_bag(tmp_path)[COLLISION.name]
    assert (when, message.data) == (5, True)
