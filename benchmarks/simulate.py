"""Time the simulator's fit beside Pastas's flexible recharge model with snow, on one core.

    python benchmarks/simulate.py --quick        12 made-up wells, read daily for 17 years
    python benchmarks/simulate.py                60 such wells, and 60 read monthly
    python benchmarks/simulate.py --study FOLDER a study's wells, where it has precipitation and temperature
    python benchmarks/simulate.py --large        the whole workflow on 1,000 wells over 30 years, on two cores

Times are CPU seconds, and leave out compiling. Our fit includes the screening and each well's test on its
later years, so it fits every well twice; Pastas fits once. The last line is JSON.
"""

import argparse
import json
import sys
import tempfile
import time
import warnings
from pathlib import Path

import pandas as pd
import pastas
from studies import ROOT, measure, snakemake_command
from threadpoolctl import threadpool_limits

import phreatic
from phreatic.hydrology.evaporation import oudin_pet_mm

sys.path.append(str(ROOT / "tests"))
from planted_wells import plant_wells  # noqa: E402


def fit_pastas(heads: pd.Series, weather: pd.DataFrame, latitude: float) -> pastas.Model:
    day = weather.index.to_numpy().astype("M8[D]").astype(int)
    pet = pd.Series(
        oudin_pet_mm(day, weather["temperature_c"].to_numpy(), latitude), weather.index, name="pet"
    )
    model = pastas.Model(heads)
    pastas.RechargeModel(
        model,
        weather["precipitation_mm"],
        pet,
        rfunc=pastas.Gamma(),
        recharge=pastas.rch.FlexModel(snow=True),
        temp=weather["temperature_c"],
        name="recharge",
    )
    model.solve(report=False)
    return model


def compare(label: str, wells: phreatic.Wells, weather: phreatic.Weather) -> dict:
    """Both are fitted to the same readings, and scored on the last quarter, which neither sees."""
    split = wells.readings["date"].quantile(0.75)
    heads = wells.readings.pivot(index="date", columns="well_id", values="level_m")
    earlier, later, sites = heads[:split], heads[split:], wells.sites.set_index("well_id")
    given = phreatic.Wells.of(earlier, sites[["lon", "lat"]])
    cases = [(earlier[well].dropna(), weather.to_frame(well).dropna(), sites["lat"][well]) for well in heads]
    phreatic.Simulator().fit(*cases[0][:2])
    fit_pastas(*cases[0]).simulate()

    start = time.process_time()
    model = phreatic.Simulator().fit(given, weather)
    middle = time.process_time()
    peers = [fit_pastas(*case) for case in cases]
    ours_s, pastas_s = middle - start, time.process_time() - middle

    theirs = pd.DataFrame(
        {well: peer.simulate(tmax=weather.days[-1]) for well, peer in zip(heads, peers, strict=True)}
    )
    nse, pastas_nse = (
        float((1 - ((simulated - later) ** 2).mean() / later.var()).median())
        for simulated in (model.simulate().median, theirs)
    )
    print(
        f"{label}: {ours_s:.2f} s beside {pastas_s:.2f} s for Pastas {pastas.__version__}; "
        f"median NSE in later years {nse:.2f} beside {pastas_nse:.2f}"
    )
    figures = {"phreatic_s": ours_s, "pastas_s": pastas_s, "nse": nse, "pastas_nse": pastas_nse}
    return {"wells": len(cases), **figures, "speedup": pastas_s / ours_s}


def compare_planted(count: int, every_days: int) -> dict:
    planted = plant_wells(count, years=20, every_days=every_days)
    wells = phreatic.Wells.of(planted.readings, planted.sites)
    return compare(f"{count} wells read every {every_days} days", wells, phreatic.Weather.of(planted.weather))


def compare_study(folder: Path) -> dict:
    wells = phreatic.read_wells(
        folder / "data/levels.csv", folder / "data/wells.csv", measure="head", unit="m"
    )
    return compare(folder.name, wells, phreatic.read_weather(folder / "data/weather.csv", wells))


def run_large(count: int) -> dict:
    with tempfile.TemporaryDirectory() as name:
        study, planted = Path(name), plant_wells(count, years=33, pumping="growing", every_days=1)
        (study / "config").mkdir()
        planted.weather.round(2).to_csv(study / "weather.csv", index_label="date")
        planted.readings.to_csv(study / "levels.csv", index_label="date")
        planted.sites.rename(columns={"elevation_m": "elevation"}).to_csv(
            study / "wells.csv", index_label="well_id"
        )
        config = {
            "wells": {"sites": "wells.csv", "levels": "levels.csv", "measure": "head", "unit": "m"},
            "weather": {"path": "weather.csv", "predictors": ["pumping"]},
            "simulate": {"scenarios": {"dry": {"precipitation": 0.8}}},
        }
        (study / "config/config.yaml").write_text(json.dumps(config))
        totals = measure(snakemake_command(study, "simulate", "--cores", "2"), study)
        for path in sorted((study / "results/benchmarks").rglob("*.tsv")):
            job = pd.read_csv(path, sep="\t").iloc[0]
            rule = path.relative_to(study / "results/benchmarks").with_suffix("")
            print(f"{rule}: {job['s']:.0f} s, {job['max_rss']} MB")
    return {"wells": count} | totals


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--study", type=Path)
    parser.add_argument("--large", type=int, nargs="?", const=1000, metavar="WELLS")
    options = parser.parse_args()
    pastas.set_log_level("ERROR")
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        if options.large:
            result = run_large(options.large)
        elif options.study:
            result = compare_study(options.study)
        elif options.quick:
            result = compare_planted(12, 1)
        else:
            compare_planted(60, 30)
            result = compare_planted(60, 1)
    print(json.dumps({name: round(value, 3) for name, value in result.items()}))
