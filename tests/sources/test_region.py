import geopandas as gpd
import numpy as np
import pyproj
import pytest
import shapely
from product_files import grid_of
from pydantic import ValidationError

from phreatic.config.sources import Region
from phreatic.errors import InputError
from phreatic.sources.grid import region_grid
from phreatic.sources.outlines import read_shapes


@pytest.fixture
def save(tmp_path):
    def save(shapes, name="outline.geojson", crs=4326, **columns):
        gpd.GeoDataFrame(columns, geometry=shapes, crs=crs).to_file(tmp_path / name)
        return str(tmp_path / name)

    return save


def pixels(outline, **options):
    grid = region_grid(read_shapes(outline, **options), 0.25)
    rows, columns = np.nonzero(grid.inside.values)
    return set(zip(grid.lon.values[columns], grid.lat.values[rows], strict=True))


def test_grid_is_aligned_with_gldas_and_has_a_halo():
    grid = grid_of(6.1, 46, 7, 46.5)
    np.testing.assert_allclose(grid.lon, np.arange(5.625, 7.5, 0.25))
    assert grid.inside.sum() == 8
    area_m2, _ = pyproj.Geod(ellps="WGS84").geometry_area_perimeter(
        shapely.box(6.1, 46, 7, 46.5).segmentize(0.01)
    )
    assert grid.area_km2.sum() == pytest.approx(area_m2 / 1e6, rel=1e-6)


@pytest.mark.parametrize(
    "shapes",
    [
        [shapely.box(179, 0, 181, 1)],
        [shapely.box(179, 0, 180, 1), shapely.box(-180, 0, -179, 1)],
        [shapely.Polygon([(179, 0), (-179, 0), (-179, 1), (179, 1)])],
    ],
)
def test_every_spelling_of_a_region_across_180_gives_one_grid(save, shapes):
    grid = region_grid(read_shapes(save(shapes)), 0.25)
    assert grid.identical(grid_of(179, 0, -179, 1))
    assert (grid.lon[0], grid.lon[-1], grid.inside.sum()) == (178.625, 181.375, 32)


def test_longitudes_up_to_360_are_turned_around_zero(save):
    assert pixels(save([shapely.box(358, 0, 359, 1)])) == pixels(save([shapely.box(-2, 0, -1, 1)]))
    assert grid_of(359, 0, 1, 1).identical(grid_of(-1, 0, 1, 1))


@pytest.mark.filterwarnings("ignore:'crs' was not provided")
def test_projected_outline_needs_its_system(save):
    box = gpd.GeoSeries([shapely.box(14.1, 50.1, 15.9, 50.9)], crs=4326)
    expected, projected = pixels(save(box)), list(box.to_crs(32633))
    assert pixels(save(projected, "utm.gpkg", 32633)) == expected
    bare = save(projected, "bare.shp", None)
    assert pixels(bare, crs="EPSG:32633") == expected
    with pytest.raises(InputError, match="region.crs"):
        pixels(bare)


def test_crossed_ring_keeps_both_lobes_and_closed_line_is_filled(save):
    bow_tie = pixels(save([shapely.Polygon([(0, 0), (4, 2), (4, 0), (0, 2)])]))
    assert {(0.375, 1.125), (3.625, 1.125)} <= bow_tie and len(bow_tie) == 80
    assert len(pixels(save([shapely.LineString(shapely.box(0, 0, 1, 1).exterior)]))) == 16
    with pytest.raises(InputError, match="encloses no area"):
        pixels(save([shapely.Point(1, 1)]))


def test_region_smaller_than_a_pixel_keeps_its_own_area():
    grid = grid_of(0.01, 0.01, 0.06, 0.06)
    assert grid.inside.sel(lon=0.125, lat=0.125) and grid.inside.sum() == 1
    assert grid.area_km2.where(grid.inside).sum() == pytest.approx((0.05 * 111.2) ** 2, rel=0.01)


def test_a_small_valley_gets_fine_pixels_and_the_area_of_its_polygon(save):
    valley = shapely.Point(-113.6, 37.8).buffer(0.2)
    grid = region_grid(read_shapes(save([valley])))
    area_m2, _ = pyproj.Geod(ellps="WGS84").geometry_area_perimeter(valley)
    assert (grid.attrs["resolution"], grid.area_km2.sum()) == (
        0.05,
        pytest.approx(abs(area_m2) / 1e6, rel=1e-4),
    )
    assert region_grid(read_shapes(bounds=(6, 46, 8, 48))).attrs["resolution"] == 0.25


def test_where_chooses_polygons(save):
    path = save(
        [shapely.box(0, 0, 1, 1), shapely.box(5, 0, 6, 1)], Aquifer_Name=["Beryl", "Cedar Valley"], id=[1, 2]
    )
    assert pixels(path, where={"aquifer name": ["cedar valley"]}) == pixels(path, where={"id": ["2"]})
    assert len(pixels(path, where={"id": ["2"]})) == 16
    with pytest.raises(InputError, match="Choose among Beryl, Cedar Valley"):
        pixels(path, where={"Aquifer_Name": ["Cedar"]})


def test_zones_are_joined_by_name_and_empty_ones_left_out(save):
    boxes = [shapely.box(x, 0, x + 1, 1) for x in (0, 1, 2, 9)]
    zones = save(boxes, "zones.geojson", NAME=["upper", "lower", "upper", "elsewhere"])
    grid = region_grid(read_shapes(bounds=(0, 0, 4, 1), zones=zones), 0.25)
    assert grid.zone_name.values.tolist() == ["upper", "lower"]
    assert grid.zone.sel(lat=0.125, lon=[0.125, 1.125, 2.125, 3.125]).values.tolist() == [0, 1, 0, -1]


@pytest.mark.parametrize(
    "bounds, resolution", [((11, 46, 6, 48), 0.25), ((0, 0, 5, 5), 0.01), ((0, 0, 90, 60), 2)]
)
def test_oversize_region_is_refused(bounds, resolution):
    with pytest.raises(InputError, match="limit is 60,000"):
        grid_of(*bounds, resolution=resolution)


@pytest.mark.parametrize("settings", [{}, {"bounds": [6, 48, 11, 46]}, {"bounds": [30, 100, 35, 110]}])
def test_impossible_region_settings_are_refused(settings):
    with pytest.raises(ValidationError):
        Region(**settings)


def test_real_invalid_outline(shared):
    assert len(pixels(str(shared / "cases/ganga/data/outline.geojson"))) == 1618
