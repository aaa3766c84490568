"""Tables, tests and diagrams for each metric of any experiment that lists some."""

from boostprune.study.layout import placed

for name, experiment in PAPERS.items():
    prefix = "" if name == MAIN else f"{name}_"
    parts = paper_parts(prefix, experiment.arms)
    summaries = [f"{prefix}{table}" for table in ("wins", "constant_members", "findings")]

    rule:
        name:
            f"analyse_{name}"
        input:
            scores=PLAN.scores(name),
        output:
            results(*map(placed, [*summaries, f"{prefix}metrics", f"{prefix}metric_ranks"])),
            tables(*summaries, *(part["name"] for part in parts)),
            figures(*(f"cd_{part['name']}" for part in parts)),
        params:
            code=code("paper"),
            settings=settings(prefix=prefix, parts=parts),
        log:
            f"{LOGS}/{name}.paper.log",
        message:
            f"Analysing: the metrics of {name}"
        script:
            "../scripts/paper.py"
