import json
from pathlib import Path

from phreatic.sources.provenance import provenance

from job import Job

Job(snakemake)
record = provenance(snakemake.params.inputs, snakemake.params.config)
Path(snakemake.output[0]).write_text(json.dumps(record, indent=1))
