"""One named target per experiment and report: its tables and figures, or else its per-split scores."""

for experiment in [*PLAN.config["experiments"], "shift", "report", "extended_report"]:

    rule:
        name:
            experiment
        input:
            OUTPUTS.get(experiment) or PLAN.scores(experiment),
