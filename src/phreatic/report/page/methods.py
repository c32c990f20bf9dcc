"""A paragraph of methods with its references, written from the config, for a reader to quote."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from phreatic.report.names import label
from phreatic.report.page.results import Results
from phreatic.report.page.words import count, day, listed, month

REFERENCES = {
    "Benjamini and Hochberg 1995": "Journal of the Royal Statistical Society B 57, 289–300",
    "Bloomfield and Marchant 2013": "Hydrology and Earth System Sciences 17, 4769–4787",
    "Hock 2003": "Journal of Hydrology 282, 104–115",
    "Lindström et al. 1997": "Journal of Hydrology 201, 272–288",
    "Matheron 1963": "Economic Geology 58, 1246–1266",
    "Rasmussen and Williams 2006": "Gaussian Processes for Machine Learning, MIT Press",
    "Tapley et al. 2004": "Science 305, 503–505",
    "Vovk et al. 2005": "Algorithmic Learning in a Random World, Springer",
}
SOURCES = {"file": "the study's own files", "demo": "synthetic data", "usgs": "the USGS"}
PREDICTORS = {"tws": "total water storage", "gws": "groundwater storage", "soil": "soil moisture"}
INTERPOLATIONS = {"idw": "inverse-distance weighting", "kriging": "kriging"}


class Methods(NamedTuple):
    text: str
    references: list[str]


def methods(results: Results) -> Methods:
    text = " ".join(_sentences(results))
    return Methods(text, [f"{name}. {place}." for name, place in REFERENCES.items() if name in text])


def _sources(names: list[str]) -> str:
    return listed(SOURCES.get(name, name.upper()) for name in names)


def _simulation(weather: set[str], config: dict[str, Any]) -> str:
    drivers = ["the weather"] * bool(weather) + config["weather"]["predictors"]
    stores = ["degree-day snow (Hock 2003)"] * ({"precipitation_mm", "temperature_c"} <= weather)
    stores += ["a soil bucket (Lindström et al. 1997)"] * ("precipitation_mm" in weather)
    physics = f", with {listed(stores)}" if stores else ""
    return (
        f"Daily heads were simulated from {listed(drivers or ['the season'], 20)} by an ensemble of lumped "
        f"models{physics}, and tested on each well's later years. "
        "Droughts follow the Standardised Groundwater Index (Bloomfield and Marchant 2013). "
        f"The outlook continues the simulation for {count(config['simulate']['outlook_months'], 'month')} "
        f"with the {'weather' if weather else 'drivers'} of earlier years."
    )


def _sentences(results: Results) -> Iterator[str]:
    config = results.config
    yield f"The results were computed with phreatic {results.provenance['software']['phreatic']}."
    if results.wells:
        screened = (
            "screened for spikes, flat lines and datum jumps" if config["wells"]["screen"] else "not screened"
        )
        yield (
            f"Readings of {count(len(results.wells.sites), 'well')}, "
            f"from {_sources([config['wells']['source']])}, "
            f"were {screened}. Measured trends are least-squares slopes with a mean for each calendar month."
        )
    if results.storage:
        about = results.storage.grid.attrs
        yield (
            f"Groundwater storage is total water storage from GRACE (Tapley et al. 2004), taken from "
            f"{_sources(config['grace']['source'])}, "
            f"less {listed(about['subtracted'].split(', '))} water from "
            f"{_sources(config['land']['source'])}. "
            f"Missing months were filled by {label(about['gapfill']).lower()}. "
            "Trends were tested against natural wandering at a false discovery rate of 5% "
            "(Benjamini and Hochberg 1995)."
        )
    if results.reconstruction:
        about, time = results.reconstruction.grid.attrs, results.reconstruction.grid.indexes["time"]
        predictors = [PREDICTORS.get(name, name) for name in config["reconstruct"]["predictors"]]
        yield (
            f"Monthly levels from {month(time[0])} to {month(time[-1])} "
            f"were reconstructed from {listed(['the readings', *predictors], 20)}. "
            "A Gaussian process over "
            "wells and months (Rasmussen and Williams 2006) and any other candidates were scored on hidden "
            f"readings, and “{label(about['model'])}” with "
            f"{INTERPOLATIONS.get(about['interpolation'], about['interpolation'])} did best. Its "
            "intervals were calibrated on those readings (Vovk et al. 2005)."
        )
    if results.water_table:
        yield (
            "The water table was mapped by local kriging (Matheron 1963) of the wells' levels, "
            f"{'with' if config['water_table']['terrain'] else 'without'} a terrain model."
        )
    if results.simulation:
        yield _simulation(results.simulation.weather, config)
    if results.forecast:
        settings = config["forecast"]
        tested = f", and tested from {' to '.join(map(day, settings['test']))}" if settings["test"] else ""
        yield (
            f"Weekly heads were forecast up to {count(settings['horizon'], 'week')} ahead by a blend of "
            f"{listed([*map(label, settings['models']), 'three baselines'], 20)}, with conformal intervals "
            f"(Vovk et al. 2005){tested}."
        )
    yield "All intervals are 90%."
