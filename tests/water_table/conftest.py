import pytest
from planted_aquifer import PlantedAquifer

import phreatic


@pytest.fixture(scope="session")
def planted():
    return PlantedAquifer()


@pytest.fixture(scope="session")
def terrain(planted, tmp_path_factory):
    return planted.write_terrain(tmp_path_factory.mktemp("terrain") / "dem.tif", 32634)


@pytest.fixture(scope="session")
def model(planted, terrain):
    settings = {
        "months": ["2010-01", "2014-12"],
        "terrain": terrain,
        "specific_yield": 0.1,
        "resolution": 0.01,
    }
    return phreatic.WaterTable(**settings).fit(planted.wells(80, unread=5), {"bounds": planted.bounds})
