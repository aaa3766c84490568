"""Tables, tests and diagrams for each metric of any experiment that lists some."""

import re

from boostprune.study.layout import placed

for name, experiment in PAPERS.items():
    prefix = "" if name == MAIN else f"{name}_"
    parts = paper_parts(prefix, experiment.arms)
    parts = [part | {"curve": re.sub(r"k\d+$", "by_k", part["name"])} for part in parts]
    summaries = [f"{prefix}{table}" for table in ("wins", "t_tests", "constant_members", "findings")]

    rule:
        name:
            f"analyse_{name}"
        input:
            scores=PLAN.scores(name),
            indexes=PLAN.indexes(name),
            timing=TIMED[name].path,
        output:
            results(*map(placed, [*summaries, f"{prefix}metrics", f"{prefix}metric_ranks"])),
            tables(*summaries, f"{prefix}times", *(part["name"] for part in parts)),
            figures(*(f"cd_{part['name']}" for part in parts)),
            figures(*dict.fromkeys(part["curve"] for part in parts)),
        params:
            code=code("paper"),
            settings=settings(prefix=prefix, parts=parts),
        log:
            f"{LOGS}/{name}.paper.log",
        message:
            f"Analysing: the metrics of {name}"
        script:
            "../scripts/paper.py"
