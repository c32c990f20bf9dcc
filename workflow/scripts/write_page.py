from pathlib import Path

from phreatic.report.page.document import render_page
from phreatic.report.page.results import read_results

from job import Job

job = Job(snakemake)
Path(snakemake.output[0]).write_text(render_page(read_results(snakemake.input), job.synthetic), "utf-8")
