"""The map projections agree with published values and with closed forms."""

import math

import numpy as np
import pytest
from scipy.integrate import quad

from support.approx import approx
from vdsim_ros.errors import InputError
from vdsim_ros.formats.roads.projector import MapProjector, mgrs_square

EQUATOR_RADIUS, ECCENTRICITY_SQUARED = 6378137.0, 6.69437999014e-3

# Autoware's tests give the first place. The others are from GEOTRANS, through the package mgrs.
MGRS_PLACES = [
    (35.62426, 139.74252, "54SUE", 86128, 43002),
    (49.0, 8.4, "32UMV", 56114, 27629),
    (-33.8568, 151.2153, "56HLH", 34900, 52288),
    (37.4, -122.1, "10SEG", 79657, 39627),
    (60.39, 5.32, "32VKN", 97230, 510),
    (78.22, 15.65, "33XWG", 14813, 83004),
    (-0.05, -78.5, "17MQV", 78276, 94468),
    (-77.85, 166.67, "58CEU", 39232, 57811),
]


@pytest.mark.parametrize(("lat", "lon", "square", "x", "y"), MGRS_PLACES)
def test_mgrs_is_measured_from_the_corner_of_its_square(lat, lon, square, x, y):
    place = MapProjector("MGRS", mgrs_grid=square).to_map(lat, lon, 10)
    assert place == approx([x + 0.5, y + 0.5, 10], abs=0.5)  # MGRS rounds down to the metre
    assert mgrs_square(lat, lon) == square


@pytest.mark.parametrize(("lat", "lon", "square", "x", "y"), MGRS_PLACES)
def test_local_utm_is_the_same_grid_from_another_origin(lat, lon, square, x, y):
    places = [lat, lat + 0.1], [lon, lon - 0.1]
    grid = MapProjector("MGRS", mgrs_grid=square).to_map(*places)
    local = MapProjector("LocalCartesianUTM", lat, lon).to_map(*places)
    assert local == approx(grid - grid[0], abs=1e-6)


def test_transverse_mercator_scales_the_meridian_arc():
    def meridian_radius(lat):
        flattened = (1 - ECCENTRICITY_SQUARED * math.sin(lat) ** 2) ** 1.5
        return EQUATOR_RADIUS * (1 - ECCENTRICITY_SQUARED) / flattened

    arc, _ = quad(meridian_radius, math.radians(35), math.radians(35.5))
    projector = MapProjector("TransverseMercator", 35, 139.2, scale_factor=0.9999)
    assert projector.to_map(35.5, 139.2, 7) == approx([0, 0.9999 * arc, 7], abs=1e-4)


def test_local_cartesian_falls_away_with_the_earth():
    angle, radius = math.radians(0.1), EQUATOR_RADIUS + 30
    expected = [radius * math.sin(angle), 0, radius * math.cos(angle) - EQUATOR_RADIUS - 10]
    projector = MapProjector("LocalCartesian", 0, 20, 10)
    assert projector.to_map(0, 20.1, 30) == approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    "kind", ["MGRS", "LocalCartesianUTM", "LocalCartesian", "TransverseMercator"]
)
def test_the_way_back_undoes_the_projection(kind):
    projector = MapProjector(kind, -33.9, 151.2, 40, "56HLH")
    points = np.random.default_rng(0).uniform(-5000, 5000, (20, 3))
    assert projector.to_map(*projector.to_geodetic(*points.T).T) == approx(points, abs=1e-5)
    assert projector.to_geodetic(0, 0).shape == (3,)


@pytest.mark.parametrize("square", [None, "54S", "54SAE", "61SUE", "54IUE", "54SUE8643"])
def test_a_square_that_does_not_exist_is_refused(square):
    with pytest.raises(InputError, match="expected an MGRS grid square"):
        MapProjector("MGRS", mgrs_grid=square)


def test_other_impossible_projections_are_refused():
    with pytest.raises(InputError, match="UTM reaches from"):
        MapProjector("LocalCartesianUTM", 86, 0)
    with pytest.raises(InputError, match="unknown projector type"):
        MapProjector("Mercator")
    with pytest.raises(InputError, match="Local has no latitudes"):
        MapProjector("Local").to_geodetic(0, 0)
