"""One HTML page that holds its own data and plotting library, and so works offline."""

from importlib.resources import files

import jinja2
import yaml

from phreatic.files.netcdf import SYNTHETIC_NOTICE
from phreatic.report.cautions import cautions
from phreatic.report.findings import findings
from phreatic.report.page_data import forecast_data, map_data
from phreatic.report.page_tables import tables
from phreatic.report.results import Results


def render_page(results: Results, synthetic: bool = False) -> str:
    # Autoescaping keeps a well named <script> text, and `tojson` does the same for the charts' data.
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("phreatic.report", ""),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("page.html").render(
        notice=SYNTHETIC_NOTICE if synthetic else None,
        findings=findings(results),
        cautions=cautions(results),
        tables=tables(results),
        data={
            "map": results.storage and map_data(results.storage, results.reconstruction),
            "forecast": results.forecast and forecast_data(results.forecast),
        },
        config=yaml.safe_dump(
            results.provenance["config"], sort_keys=False, allow_unicode=True, default_flow_style=None
        ),
        software=results.provenance["software"],
        plotly=(files("plotly") / "package_data" / "plotly.min.js").read_text("utf-8"),
    )
