import numpy as np
import pytest
import rioxarray

from phreatic import InputError
from phreatic.water_table import terrain as terrain_module
from phreatic.water_table.step1_networks import survey
from phreatic.water_table.terrain import read_terrain


def error_m(planted, path, unit=1.0):
    points = planted.sites(200)[["lon", "lat"]].to_numpy()
    return read_terrain(str(path), unit, np.array(planted.bounds), 2).at(points)[0] - planted.ground_m(
        *points.T
    )


@pytest.mark.parametrize("crs", [4326, 32634, 3035])
def test_the_ground_is_read_in_any_system(planted, tmp_path, crs):
    assert np.abs(error_m(planted, planted.write_terrain(tmp_path / "dem.tif", crs, 400))).max() < 0.5


def test_other_formats_and_a_raster_that_is_thinned(planted, tmp_path, monkeypatch):
    path = planted.write_terrain(tmp_path / "dem.tif", pixels=600)
    raster = rioxarray.open_rasterio(path).squeeze(drop=True).sortby("y")
    raster.rio.to_raster(tmp_path / "south_up.tif", recalc_transform=True)
    raster.sortby("y", ascending=False).rio.to_raster(
        tmp_path / "dem.asc", driver="AAIGrid", recalc_transform=True
    )
    (tmp_path / "dem.prj").unlink()
    monkeypatch.setattr(terrain_module, "MAX_PIXELS", 50_000)
    for name in ("dem.tif", "south_up.tif", "dem.asc"):
        assert np.abs(error_m(planted, tmp_path / name)).max() < 0.8


@pytest.mark.parametrize("nodata", [-9999, None])
def test_a_hole_has_no_ground_and_does_not_leak(planted, tmp_path, nodata):
    hole = planted.sites(200)[["lon", "lat"]].to_numpy()[0]
    found_m = error_m(planted, planted.write_terrain(tmp_path / "dem.tif", nodata=nodata, hole=hole))
    assert np.isnan(found_m[0]) and np.isnan(found_m).sum() < 10 and np.nanmax(np.abs(found_m)) < 20


def test_feet_and_a_raster_of_elsewhere_are_noticed(planted, tmp_path):
    wells, path = planted.wells(10), planted.write_terrain(tmp_path / "feet.tif", factor=1 / 0.3048)
    with pytest.raises(InputError, match="terrain_unit to ft"):
        survey(wells, terrain=path)
    assert survey(wells, terrain=path, terrain_unit="ft").land.terrain
    with pytest.raises(InputError, match="no elevation near the wells"):
        survey(wells, terrain=type(planted)(west=30).write_terrain(tmp_path / "far.tif"))
