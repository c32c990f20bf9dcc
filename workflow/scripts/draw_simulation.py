from drawing import Drawing  # isort: skip

from phreatic.files.tables import read_table
from phreatic.report import simulation_figures as draw
from phreatic.simulate.products import DailyHeads, DroughtIndex

job, given = Drawing(snakemake), snakemake.input
heads, scores = DailyHeads.of(job.open(given.heads)), read_table(given.scores)
outlook_scores, reliability = read_table(given.outlook_scores), read_table(given.outlook_reliability)
figures = {
    "simulated_heads": draw.simulated_heads(heads, scores),
    "simulation_skill": draw.simulation_skill(scores, outlook_scores, reliability),
    "attribution": draw.attribution(read_table(given.attribution), read_table(given.recharge)),
    "drought": draw.drought(DroughtIndex.of(job.open(given.sgi))),
    "seasonal_outlook": draw.seasonal_outlook(read_table(given.outlook), heads),
}
if given.get("scenarios"):
    figures["scenarios"] = draw.scenarios(read_table(given.scenarios))
job.save_figures(figures)
