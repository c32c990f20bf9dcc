"""Compute the tables of docs/accuracy.md, and write them into that page.

    python benchmarks/accuracy.py CASES [TABLE ...] [--runs FOLDER]

CASES holds a study folder for each case that the page names. Its `truth/` has the readings that the workflow
never sees. With --runs, the finished studies are kept there, and a later call repeats only what has changed.
"""

import argparse
import re
import tempfile
from pathlib import Path

import pandas as pd
from scoring import forecasts, levels, planted, screening, simulation, water_table
from scoring.cases import Cases

PAGE = Path(__file__).parents[1] / "docs/accuracy.md"
TABLES = {
    table.__name__: table
    for module in (levels, forecasts, simulation, water_table, screening, planted)
    for table in module.TABLES
}


def markdown(table: pd.DataFrame) -> str:
    rows = [table.columns, ["---"] * table.shape[1], *table.fillna("").astype(str).to_numpy()]
    text = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    return re.sub(r"(?<![\w-])-(?=\d)", "−", text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", type=Path)
    parser.add_argument("tables", nargs="*", help=", ".join(TABLES))
    parser.add_argument("--runs", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        cases = Cases(options.cases.resolve(), (options.runs or Path(folder)).resolve())
        for name in options.tables or TABLES:
            marker, table = f"<!-- table: {name} -->\n", markdown(pd.DataFrame(TABLES[name](cases)))
            print(marker + table, flush=True)
            before, after = PAGE.read_text().split(marker)
            PAGE.write_text(before + marker + table + re.sub(r"\A(\|.*\n)*", "", after))


if __name__ == "__main__":
    main()
