"""One named target per experiment: its tables and figures, or else its per-split scores."""

for experiment in PLAN.config["experiments"]:

    rule:
        name:
            experiment
        input:
            OUTPUTS.get(experiment) or PLAN.scores(experiment),
