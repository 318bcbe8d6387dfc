"""Catalog references, the kinds of file, the cache, and a resolved tree as text."""

import os

import pytest

from support.xosc_templates import (
    assignments,
    declarations,
    declare,
    declared_values,
    given,
    write_xosc,
)
from vdsim_ros import InputError
from vdsim_ros.formats.openscenario.templates import resolving
from vdsim_ros.formats.openscenario.templates.parameters import ConstraintViolation
from vdsim_ros.formats.openscenario.templates.resolving import as_xml, resolve_scenario

MASS = declarations(
    declare("Mass", 1000, "double", {"greaterThan": 0}), declare("Two", "${2*$Mass}")
)
CAR = f'<Vehicle name="car" mass="$Mass">{MASS}<Load value="$Two"/></Vehicle>'


def reference(entry, catalog="Fleet", **values):
    inner = f"<ParameterAssignments>{assignments(**values)}</ParameterAssignments>"
    return (
        f'<CatalogReference catalogName="{catalog}" entryName="{entry}">{inner}</CatalogReference>'
    )


def towing(name, *references, declared=""):
    trailers = "".join(f"<Trailer>{one}</Trailer>" for one in references)
    return f'<Vehicle name="{name}">{declared}{trailers}</Vehicle>'


def write_catalog(path, *entries):
    return write_xosc(path, '<Catalog name="Fleet">\n' + "\n".join(entries) + "</Catalog>")


def scenario(folder, references, entries=(CAR,)):
    write_catalog(folder / "catalogs" / "vehicles" / "cars.xosc", *entries)
    declared = declarations(declare("Mass", 7), declare("Folder", r"catalogs\vehicles", "string"))
    locations = (
        '<CatalogLocations><RouteCatalog><Directory path="absent"/></RouteCatalog>'
        '<VehicleCatalog><Directory path="$Folder"/></VehicleCatalog></CatalogLocations>'
    )
    objects = "".join(f"<ScenarioObject>{one}</ScenarioObject>" for one in references)
    return write_xosc(folder / "a.xosc", declared + locations + objects)


def vehicles(path, **options):
    return list(resolve_scenario(path, **options).all("ScenarioObject", "Vehicle"))


def test_each_reference_gets_its_own_entry_with_its_assignments(tmp_path):
    path = scenario(tmp_path, [reference("car", Mass="${$Mass + 1}"), reference("car")])
    light, usual = vehicles(path)
    assert (light.text("mass"), light.first("Load").text("value")) == ("8", "16")
    assert declared_values(usual) == {"Mass": "1000", "Two": "2000"}
    assert (light.path, light.line) == (tmp_path / "catalogs/vehicles/cars.xosc", 4)
    assert not resolve_scenario(path).first("CatalogLocations")


def test_references_nest_and_an_entry_may_hold_itself_with_other_values(tmp_path):
    wagon = towing(
        "wagon", reference("$Next"), declared=declarations(declare("Next", "car", "string"))
    )
    (first,) = vehicles(scenario(tmp_path, [reference("wagon", Next="wagon")], [CAR, wagon]))
    assert first.first("Trailer", "Vehicle", "Trailer", "Vehicle").text("mass") == "1000"


def test_an_entry_sees_the_scope_of_its_reference_and_is_found_by_its_file(tmp_path):
    path = scenario(tmp_path, [reference("van", "cars")], ['<Vehicle name="van" mass="$Mass"/>'])
    assert vehicles(path)[0].text("mass") == "7"


COUNTING = towing("a", reference("a", N="${$N + 1}"), declared=declarations(declare("N", 0)))


@pytest.mark.parametrize(
    ("written", "entries", "message"),
    [
        (
            reference("cat"),
            [CAR],
            r"(?s)'cat' of the catalog 'Fleet'.*mean 'car'.*absent.*vehicles",
        ),
        (reference("car", "Flet"), [CAR], r"(?s)mean 'Fleet'.*absent: No such file"),
        (reference("car"), ["<Vehicle"], r"not read: .*cars\.xosc:4: not valid XML"),
        (reference("car", mass=1), [CAR], r"a\.xosc:4: .*Fleet/car: unknown parameter 'mass'"),
        (reference("car", Mass="x"), [CAR], r"a\.xosc:4: .*Mass: expected a number"),
        (reference("car"), [CAR, '<Vehicle name="car"/>'], "defined twice"),
        (reference("r"), ['<Route name="r"/>'], "is a <Route>, but <ScenarioObject> needs"),
        (
            reference("a"),
            [towing("a", reference("b")), towing("b", reference("a"))],
            "circular reference: Fleet/a -> Fleet/b -> Fleet/a",
        ),
        (reference("a"), [COUNTING], "limit of 100 levels, in Fleet/a"),
    ],
)
def test_a_bad_reference_is_named(tmp_path, written, entries, message):
    with pytest.raises(InputError, match=message):
        resolve_scenario(scenario(tmp_path, [written], entries))


def test_the_constraints_of_an_entry_hold_for_assignments(tmp_path):
    with pytest.raises(ConstraintViolation, match=r"cars\.xosc:4: Mass .*\(from .*a\.xosc:4"):
        resolve_scenario(scenario(tmp_path, [reference("car", Mass=0)]))


def test_entries_that_multiply_stop_at_the_limit(tmp_path):
    entries = [towing(f"v{level}", *[reference(f"v{level + 1}")] * 10) for level in range(12)]
    entries.append(f'<Vehicle name="v12">{"<Load/>" * 1000}</Vehicle>')
    with pytest.raises(InputError, match=f"limit of {resolving.MOST_RESOLVED_ELEMENTS:,} elements"):
        resolve_scenario(scenario(tmp_path, [reference("v0")], entries))


def test_the_guard_sees_each_path_and_chooses_what_is_opened(tmp_path):
    path, seen = scenario(tmp_path, [reference("car")]), []
    other = write_catalog(tmp_path / "other.xosc", '<Vehicle name="car" mass="5"/>')
    folder = tmp_path / "catalogs" / "vehicles"

    def redirect(named):
        seen.append(named)
        return other if named.suffix else named

    def refuse_files(named):
        if named.suffix:
            raise InputError("outside the data folders")
        return named

    assert vehicles(path, guard=redirect)[0].text("mass") == "5"
    assert seen == [tmp_path / "absent", folder, folder / "cars.xosc"]
    with pytest.raises(InputError, match=r"^outside the data folders$"):
        resolve_scenario(path, guard=refuse_files)


@pytest.mark.parametrize(
    ("name", "body", "version", "message"),
    [
        ("a.xosc", '<Catalog name="a"/>', (1, 0), "is a catalog"),
        ("a.xosc", "<ParameterValueDistribution/>", (1, 1), "is a parameter distribution"),
        ("a.xosc", "<Storyboard/><Catalog/>", (1, 1), "already has a <Storyboard>"),
        ("a.xosc", "", (0, 9), r"OpenSCENARIO 0\.9"),
        ("a.xosc", "", (2, 0), r"OpenSCENARIO 2\.0"),
        ("a.osc", "", (1, 0), "OpenSCENARIO 2"),
    ],
)
def test_other_kinds_and_versions_are_refused(tmp_path, name, body, version, message):
    with pytest.raises(InputError, match=message):
        resolve_scenario(write_xosc(tmp_path / name, body, version))


def test_other_files_are_refused(tmp_path):
    path = tmp_path / "a.xosc"
    with pytest.raises(InputError, match="no such file"):
        resolve_scenario(path)
    for text, message in ("<OpenDRIVE/>", "not an OpenSCENARIO"), ("<OpenSCENARIO/>", "FileHeader"):
        path.write_text(text)
        with pytest.raises(InputError, match=message):
            resolve_scenario(path)


def test_the_cache_shares_nothing_and_sees_a_change(tmp_path):
    for seconds in (1, 2):
        path = write_xosc(tmp_path / "a.xosc", f'<Act t="{seconds}"/>')
        os.utime(path, (seconds, seconds))
        resolve_scenario(path).first("Act").attributes.clear()
        assert resolve_scenario(path).first("Act").number("t") == seconds


def test_the_text_of_a_tree_reads_back_alone(tmp_path):
    path = write_xosc(
        tmp_path / "b.xosc", declarations(declare("A", "", "string")) + '<Act a="$A"/>'
    )
    awkward = resolve_scenario(path, given(A=' <a b="\'&">\n\t\r é😀 ${1} '))
    for root in (awkward, resolve_scenario(scenario(tmp_path, [reference("car", Mass="${1/3}")]))):
        (tmp_path / "flat.xosc").write_text(as_xml(root), encoding="utf-8")
        again = resolve_scenario(tmp_path / "flat.xosc")
        assert again == root
        assert as_xml(again) == as_xml(root)
    with pytest.raises(InputError, match="control characters"):
        resolve_scenario(path, given(A="\x01"))
