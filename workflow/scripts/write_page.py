from pathlib import Path

from phreatic.report.page import render_page
from phreatic.report.results import read_results

from job import Job

job = Job(snakemake)
Path(snakemake.output[0]).write_text(render_page(read_results(snakemake.input), job.synthetic), "utf-8")
