"""Made-up water stores in the file layouts of the CSR mascons and GLDAS Noah."""

import numpy as np
import pandas as pd
import xarray as xr
from scipy.ndimage import gaussian_filter

from phreatic.demo.landscape import PIXEL_DEG, between_stations

GRACE_BLUR_DEG = 1.2
GRACE_NOISE_MM = 8
MISSING_MONTHS = """
    2002-01 2002-02 2002-03 2002-06 2002-07 2003-06 2011-01 2011-06 2012-05 2012-10 2013-03 2013-08
    2013-09 2014-02 2014-07 2014-12 2015-06 2015-10 2015-11 2016-04 2016-09 2016-10 2017-02 2017-07
    2017-08 2017-09 2017-10 2017-11 2017-12 2018-01 2018-02 2018-03 2018-04 2018-05 2018-08 2018-09
"""
# CSR's solutions that are not whole months (technical note TN-13): the first and the last day,
# counted from the first of the month. Those of 2011-11 and 2015-05 are stamped in the month before.
PART_MONTHS = {
    "2002-04": (5, 30), "2002-05": (3, 17), "2003-05": (1, 21), "2004-01": (1, 13), "2004-02": (4, 29),
    "2007-02": (1, 27), "2010-12": (1, 27), "2011-02": (8, 28), "2011-07": (5, 31), "2011-11": (-15, 15),
    "2011-12": (13, 42), "2012-04": (-11, 18), "2012-09": (1, 25), "2012-11": (6, 30), "2013-02": (1, 26),
    "2013-04": (11, 30), "2014-01": (1, 16), "2014-03": (3, 31), "2014-06": (1, 24), "2015-01": (13, 31),
    "2015-05": (-18, 11), "2015-07": (-1, 31), "2015-09": (1, 27), "2015-12": (11, 34), "2016-01": (4, 28),
    "2016-02": (-2, 29), "2016-05": (8, 31), "2016-07": (1, 29), "2016-08": (8, 34), "2016-11": (14, 40),
    "2016-12": (11, 37), "2017-01": (7, 34), "2017-03": (17, 45), "2017-04": (10, 38), "2017-05": (3, 22),
    "2017-06": (-8, 28), "2018-07": (1, 18), "2018-10": (22, 40), "2019-02": (-5, 35),
}  # fmt: skip
SOIL_LAYERS = {"0_10": 0.05, "10_40": 0.15, "40_100": 0.3, "100_200": 0.5}
WILTING_POINT_MM = 300
SECONDS_PER_DAY = 86_400


def _solution_bounds(months: pd.DatetimeIndex) -> np.ndarray:
    """Days since 2002 at which each solution starts and ends."""
    days = np.array([PART_MONTHS.get(f"{month:%Y-%m}", (1, month.days_in_month)) for month in months])
    return ((months - pd.Timestamp("2002")).days.to_numpy()[:, None] + days - [1, 0]).astype("float32")


def _axes(grid: xr.Dataset | xr.DataArray, units_key: str) -> dict[str, tuple]:
    return {
        axis: (axis, grid[axis].values.astype("float32"), {units_key: units})
        for axis, units in (("lat", "degrees_north"), ("lon", "degrees_east"))
    }


def as_csr_mascons(storage_mm: xr.DataArray, rng: np.random.Generator) -> xr.Dataset:
    """What the satellites would see of monthly total storage: blurred, noisy and with their gaps."""
    storage_mm = storage_mm.drop_sel(time=pd.to_datetime(MISSING_MONTHS.split()))
    blur = (0, GRACE_BLUR_DEG / PIXEL_DEG, GRACE_BLUR_DEG / PIXEL_DEG)
    noise = gaussian_filter(rng.standard_normal(storage_mm.shape, "float32"), blur)
    seen = storage_mm.copy(
        data=gaussian_filter(storage_mm.values, blur) + GRACE_NOISE_MM * noise / noise.std()
    )
    anomaly_cm = (seen - seen.sel(time=slice("2004", "2009")).mean("time")) / 10
    bounds = _solution_bounds(pd.DatetimeIndex(storage_mm["time"].values))
    # CSR spells `Units` with a capital, so its times are not decoded on opening.
    since = {"Units": "days since 2002-01-01T00:00:00Z"}
    return xr.Dataset(
        {
            "lwe_thickness": (("time", "lat", "lon"), anomaly_cm.values.astype("float32"), {"Units": "cm"}),
            "time_bounds": (("time", "timebound"), bounds, since),
        },
        {"time": ("time", bounds.mean(1), since), **_axes(storage_mm, "Units")},
        {
            "title": "Synthetic storage in the layout of the CSR mascons",
            "time_mean_removed": "2004.000 to 2009.999",
        },
    )


def as_gldas_noah(monthly: xr.Dataset, grid: xr.Dataset) -> xr.Dataset:
    """`monthly` holds the stations' monthly means of the daily water balance."""
    soil = monthly["soil"] + WILTING_POINT_MM
    series = {
        **{f"SoilMoi{cm}cm_inst": (share * soil, "kg m-2") for cm, share in SOIL_LAYERS.items()},
        "SWE_inst": (monthly["snow"], "kg m-2"),
        "CanopInt_inst": (monthly["canopy"], "kg m-2"),
        "Rainf_f_tavg": (monthly["precipitation_mm"] / SECONDS_PER_DAY, "kg m-2 s-1"),
        "Evap_tavg": (monthly["evaporation"] / SECONDS_PER_DAY, "kg m-2 s-1"),
        "Qsb_acc": (monthly["drainage"] / 8, "kg m-2 per 3-hour"),
        "Tair_f_inst": (monthly["temperature_c"] + 273.15, "K"),
    }
    land = xr.Dataset(
        {name: between_stations(x, grid).assign_attrs(units=units) for name, (x, units) in series.items()},
        attrs={"title": "Synthetic land surface in the layout of GLDAS 2.1 Noah"},
    ).assign_coords(_axes(grid, "units"))
    for field in land.values():
        field.encoding = {"_FillValue": -9999}
    land["time"].encoding = {"units": "days since 2000-01-01 00:00:00", "dtype": "float64"}
    return land.transpose("time", "lat", "lon")
