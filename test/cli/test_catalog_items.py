from support.commands import write


def test_an_entry_is_replaced_renamed_and_removed(vdsim):
    assert vdsim("catalog", "clone", "sedan", "car").status == 0
    assert vdsim("catalog", "clone", "van", "car").status == 2
    assert vdsim("catalog", "clone", "van", "car", "--replace").status == 0
    assert "chassis.van" in vdsim("catalog", "show", "car").out
    newer = write("car.yaml", "extends: suv")
    assert vdsim("catalog", "import", newer, "--replace").status == 0
    write("home/scenes/trip.yaml", "fleet: [{name: ego, blueprint: car}]")
    assert vdsim("catalog", "users", "car").out == "the scene trip\n"
    assert vdsim("catalog", "rename", "car", "cab").out == "updated the scene trip\n"
    assert "used by the scene trip; add --force" in vdsim("catalog", "remove", "cab").err
    assert vdsim("catalog", "remove", "cab", "--force").status == 0
    assert "built in" in vdsim("catalog", "remove", "sedan").err


def test_a_name_with_two_meanings_needs_its_kind(vdsim):
    blueprint = write("home/packages/user/car.yaml", "id: car\nextends: sedan")
    scene = write("home/scenes/car.yaml", "fleet: [{name: ego, blueprint: van}]")
    assert "--kind entry or --kind scene" in vdsim("catalog", "remove", "car").err
    assert vdsim("catalog", "remove", "car", "--kind", "scene").status == 0
    assert blueprint.exists() and not scene.exists()
