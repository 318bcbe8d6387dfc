from support import python_names
from support.names import PINNED, public_names


def test_no_released_name_has_gone():
    pinned = set(PINNED.read_text().splitlines())
    assert len(pinned) > 500
    assert sorted(pinned - set(public_names())) == []


def test_every_released_module_imports_with_its_functions_classes_and_arguments():
    python_names.prepare_ros()
    lines = python_names.PINNED.read_text().splitlines()
    assert len(lines) > 1500
    broken = {fault for line in lines for fault in python_names.broken(line)}
    assert sorted(broken) == sorted(python_names.GONE.read_text().splitlines()[2:])


def test_a_bag_can_still_be_written_and_converted_by_hand(tmp_path):
    from support.bags import read_bag
    from vdsim_ros.topics.bag.writer import BagWriter, convert_to_mcap
    from vdsim_ros.topics.encoding import encode
    from vdsim_ros.topics.graph import COLLISION

    writer = BagWriter(tmp_path)
    writer.write(writer.number(COLLISION), 5, encode(COLLISION.type, {"data": True}))
    writer.close()
    convert_to_mcap(tmp_path)
    assert [each.name for each in tmp_path.glob("bag_*")] == ["bag_0.mcap"]
    ((when, message, _),) = read_bag(tmp_path)[COLLISION.name]
    assert (when, message.data) == (5, True)
