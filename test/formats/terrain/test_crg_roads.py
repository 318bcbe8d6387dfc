"""OpenCRG roads at any heading and place, and the ground around them."""

import math
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from support.commands import write
from support.driving import DATA
from support.maps import ground
from vdsim_ros import InputError

HEADINGS = [0, 0.6, math.pi / 2, 3.1415926, -2.4]
HALF_WIDTH, STEP = 3, 2.0


@pytest.fixture(autouse=True)
def undivided(monkeypatch):
    """Cells are not divided, which keeps the meshes small."""
    monkeypatch.setattr("vdsim_ros.formats.terrain.crg._SMALL_ROAD", 0)


class Road:
    """A road is written from the headings of its segments, and knows where its surface must lie."""

    def __init__(self, headings, slope=0.1, bank=0.0, start=(0, 0, 0), start_u=0, sections=""):
        self.slope, self.bank, self.start = slope, bank, start
        self.headings = np.array(headings, float)
        self.nodes = np.cumsum([complex(*start[:2]), *STEP * np.exp(1j * self.headings)])
        header = {
            **dict(zip(("start_x", "start_y", "start_z"), start, strict=True)),
            "start_u": start_u,
            "end_u": start_u + STEP * len(headings),
            "increment": STEP,
            "start_phi": headings[0],
            "start_s": slope,
            "start_b": bank,
        }
        curved = np.ptp(self.headings) > 0
        wrapped = np.angle(np.exp(1j * np.array([0, *headings])))
        rows = [
            "".join(f"{each:20.12f}" for each in [phi] * int(curved) + [0, 0]) for phi in wrapped
        ]
        lines = [
            *("$CT", "$", "$ROAD_CRG"),
            *(f"reference_line_{name} = {value}" for name, value in header.items()),
            *(f"long_section_v_right = {-HALF_WIDTH}", f"long_section_v_left = {HALF_WIDTH}"),
            *(f"long_section_v_increment = {2 * HALF_WIDTH}", "$", *sections.splitlines()),
            *("$KD_DEFINITION", "#:LDFI", *["D:reference line phi,rad"] * int(curved)),
            *("D:long section 1,m", "D:long section 2,m", "$", "$" * 72, *rows, ""),
        ]
        write("road.crg", "\n".join(lines))

    def surface(self, across=(-2.9, 0, 2.9)):
        """Return the places, as complex numbers, and the heights halfway along each segment."""
        v, u = np.array(across), STEP * (np.arange(len(self.headings))[:, None] + 0.5)
        middles = (self.nodes[1:] + self.nodes[:-1])[:, None] / 2
        turns = np.pad(np.diff(self.headings), 1)  # cross sections bisect the corners
        skew = np.diff(np.tan(turns / 2))[:, None] / 2
        places = middles + v * (1j - skew) * np.exp(1j * self.headings)[:, None]
        edge = v.clip(-HALF_WIDTH, HALF_WIDTH)
        return places, self.start[2] + self.slope * u + self.bank * edge

    def from_origin(self, *across):
        """Return the surface of the road when it starts at the origin along +x."""
        places, heights = self.surface(*across)
        return (places - self.nodes[0]) / np.exp(1j * self.headings[0]), heights - self.start[2]


def heights_at(places, below=None, **keys):
    terrain = ground(type="crg", file="road.crg", **keys)
    return terrain.sample(np.real(places), np.imag(places), below)[0]


def bend(radius, angle):
    """Return the changes of heading along an arc."""
    count = round(abs(radius * angle) / STEP)
    return [angle / count] * count


def test_the_ground_beyond_a_road_that_heads_west_is_not_folded_over_it(vdsim):
    assert vdsim("run", DATA / "crg_apron.yaml").status == 0


def test_a_scene_can_keep_the_coordinates_of_its_road(vdsim):
    keep = "terrain.keep_coordinates=true"
    assert vdsim("run", DATA / "crg_place.yaml", "--set", keep).status == 0
    extent = ground(type="crg", file=DATA / "crg_place.crg", keep_coordinates=True).extent
    assert np.ravel(extent) == approx([97, 60, 143, 120], abs=1e-4)


@pytest.mark.parametrize("heading", HEADINGS)
@pytest.mark.parametrize("turn", [0, 0.04])
def test_a_road_is_the_same_at_any_heading_and_place(heading, turn):
    road = Road(heading + turn * np.arange(25), 0.1, 0.05, (512e3, 5403e3, 221), start_u=730)
    across = (-15, -2.9, 0, 2.9, 15)
    for keep, (places, heights) in enumerate([road.from_origin(across), road.surface(across)]):
        assert heights_at(places, keep_coordinates=bool(keep)) == approx(heights, abs=1e-3)
        for end, inner, sign in ((0, 1, -1), (-1, -2, 1)):
            beyond = places[end, 2] + 5 * (places[end, 2] - places[inner, 2])
            level = heights[end, 2] + sign * road.slope * STEP / 2
            assert heights_at(beyond, keep_coordinates=bool(keep)) == approx(level, abs=0.02)


SHAPES = {
    "hairpin": [0] * 20 + bend(7, math.pi) + [0] * 20,
    "end facing its own side": [0] * 25 + bend(10, 1.5 * math.pi) + [0],
    "switchbacks": ([0] * 12 + bend(6, math.pi) + [0] * 12 + bend(6, -math.pi)) * 2,
    "spiral": [STEP / radius for radius in np.linspace(34, 10, 130)],
    "open ring": bend(30, 0.93 * math.tau),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("slope", [0.08, -0.08])
def test_the_ground_around_a_road_never_lies_over_or_under_it(shape, slope):
    places, heights = Road(2.5 + np.cumsum(SHAPES[shape]), slope, 0.03).from_origin()
    terrain = ground(type="crg", file="road.crg")
    assert terrain.sample(places.real, places.imag)[0] == approx(heights, abs=1e-3)
    corners = terrain.mesh.vertices[terrain.mesh.faces] @ [1, 1j, 0]
    assert (storeys(corners, places.ravel() + 0.013 + 0.007j) == 1).all()


def storeys(triangles, places):
    """Count the triangles that cover each place in plan view."""
    offsets = triangles - places[:, None, None]
    sides = (offsets.conj() * np.roll(offsets, 1, axis=2)).imag
    return ((sides > 0).all(axis=2) | (sides < 0).all(axis=2)).sum(axis=1)


def test_the_ground_between_the_legs_of_a_hairpin_has_no_hole():
    Road(np.cumsum(SHAPES["hairpin"]))
    x, y = np.meshgrid(np.linspace(0, 55, 50), np.linspace(-15, 29, 90))
    assert np.isfinite(heights_at(x + 1j * y)).all()


def test_a_road_that_crosses_itself_has_two_storeys_and_no_more():
    places, heights = Road(np.cumsum([0] * 20 + bend(12, 1.5 * math.pi) + [0] * 15)).from_origin()
    mesh = ground(type="crg", file="road.crg").mesh
    crossing = places[-1, 1].real
    at_crossing = (abs(places.real - crossing) < HALF_WIDTH) & (abs(places.imag) < HALF_WIDTH)
    counts = storeys(mesh.vertices[mesh.faces] @ [1, 1j, 0], places.ravel() + 0.013 + 0.007j)
    assert at_crossing.sum() > 10
    assert (counts == 1 + at_crossing.ravel()).all()
    assert heights_at(places[:20], below=6) == approx(heights[:20], abs=1e-3)


@pytest.mark.parametrize("missing", [0, 1])
def test_a_circuit_has_no_gap_where_it_closes(missing):
    turns = bend(30, math.tau)
    Road(-2 + np.cumsum(turns[missing:]), slope=0, bank=-0.1)
    x, y = np.meshgrid(np.linspace(-3, 1, 200), [-12, -2.5, 0, 2.5, 12])
    assert heights_at(x + 1j * y) == approx(-0.1 * y.clip(-3, 3), abs=0.03)


def test_the_ends_of_a_helix_are_not_joined():
    Road(np.cumsum(bend(20, math.tau)[1:]), slope=0.04)
    mesh = ground(type="crg", file="road.crg").mesh
    assert np.ptp(mesh.vertices[mesh.faces][..., 2], axis=1).max() < 0.1


@pytest.mark.parametrize("keep", [False, True])
@pytest.mark.parametrize(
    ("modifiers", "start", "heading", "stretch"),
    [
        ("", (120 + 80j, 7), 2, 1),
        ("refpoint_x = 10\nrefpoint_z = 1\nrefpoint_phi = -1", (10, 1), -1, 1),
        ("refline_offset_phi = 1\nrefline_offset_y = 5", (120 + 85j, 7), 3, 1),
        ("scale_length = 0.5", (120 + 80j, 7), 2, 0.5),
    ],
)
def test_a_files_own_modifiers_place_it(modifiers, start, heading, stretch, keep):
    Road(
        [2] * 10,
        start=(120, 80, 7),
        sections=f"$ROAD_CRG_MODS\n{modifiers}\n$".replace("\n\n", "\n"),
    )
    u = np.array([-10, 1, 5, 9, 19, 25])
    found = heights_at(start[0] + u * np.exp(1j * heading), keep_coordinates=keep)
    assert found == approx(start[1] + 0.1 * u.clip(0, 20 * stretch), abs=1e-3)


@pytest.mark.parametrize("share", [0.5, 1])
def test_a_road_that_is_placed_by_a_later_point_needs_its_end_heading(share):
    Road([2] * 10, sections=f"$ROAD_CRG_MODS\nrefpoint_u_fraction = {share}\n$")
    with pytest.raises(InputError, match=r"road\.crg: .* add REFERENCE_LINE_END_PHI = 2\.0000000"):
        heights_at(0)
    header = "$ROAD_CRG\nREFERENCE_LINE_END_PHI = 2.0000000\n"
    write("road.crg", Path("road.crg").read_text().replace("$ROAD_CRG\n", header))
    u = np.array([-5, 5, 15, 25])
    assert heights_at(u - 20 * share) == approx(0.1 * u.clip(0, 20) - 2 * share, abs=1e-3)


def test_a_road_that_the_library_would_misplace_is_refused():
    Road(3 + 0.05 * np.arange(9), sections="$ROAD_CRG_MODS\nscale_curvature = 0.5\n$")
    with pytest.raises(InputError, match=r"road\.crg: its heading jumps by a full turn"):
        heights_at(0)
    Road([0, 0.125, 0.25])
    write("road.crg", Path("road.crg").read_text().replace("0.125000000000", "**unused******"))
    with pytest.raises(InputError, match=r"road\.crg: its reference line .* no number"):
        heights_at(0)
