from snakemake.utils import min_version

from phreatic.config.inputs import study_inputs
from phreatic.config.launch import check_config_file, study_or_exit

min_version("9.27")
check_config_file()


configfile: "config/config.yaml"


study = study_or_exit(config)


include: "workflow/rules/common.smk"
include: "workflow/rules/demo.smk"
include: "workflow/rules/download.smk"
include: "workflow/rules/storage.smk"
include: "workflow/rules/wells.smk"
include: "workflow/rules/weather.smk"
include: "workflow/rules/interpolation.smk"
include: "workflow/rules/networks.smk"
include: "workflow/rules/reconstruct.smk"
include: "workflow/rules/trends.smk"
include: "workflow/rules/forecast.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/simulate.smk"
include: "workflow/rules/water_table.smk"


# Results come before figures. The scheduler would never choose a rule of negative priority.
for step in workflow.rules:
    step.priority = 0 if step.name.startswith("draw_") else 1

# After every rule that has a script.
reruns = Reruns(workflow, flatten(TARGETS.values()), data=[path for _, _, path in study_inputs(study)])


rule all:
    default_target: True
    input:
        TARGETS.values(),
    message:
        "Done. Open results/report.html."


rule storage:
    input:
        TARGETS["storage"],


rule wells:
    input:
        TARGETS["wells"],


rule weather:
    input:
        TARGETS["weather"],


rule reconstruct:
    input:
        TARGETS["reconstruct"],


rule forecast:
    input:
        TARGETS["forecast"],


rule simulate:
    input:
        TARGETS["simulate"],


rule water_table:
    input:
        TARGETS["water_table"],
