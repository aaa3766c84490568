"""Shrinking tree models, beside its rivals."""

SHRINK_DATA = planned(f"{CACHE}/shrink_data/{{dataset}}/{{key}}.npz")
SHRINK_RUNS = planned(f"{CACHE}/shrink_runs/{{dataset}}/{{key}}.npz")


rule shrink_data:
    """Load one table."""
    output:
        archive=SHRINK_DATA.path,
    params:
        task=SHRINK_DATA.task,
    log:
        "logs/shrink_data/{dataset}/{key}.log",
    message:
        "{wildcards.dataset}: loading"
    priority: 10
    script:
        "../scripts/shrink_data.py"


rule shrink_runs:
    """Train one large model on one split, and make it small in every way."""
    input:
        data=SHRINK_RUNS.input("data"),
    output:
        archive=SHRINK_RUNS.path,
    params:
        task=SHRINK_RUNS.task,
    log:
        "logs/shrink_runs/{dataset}/{key}.log",
    message:
        "{wildcards.dataset}: shrinking {params.task.settings[model]}"
    script:
        "../scripts/shrink_runs.py"


rule analyse_shrink:
    """The shrinking study's tables and figures."""
    input:
        runs=[step.path for step in SHRINK_STEPS],
        stamp=stamp("shrink"),
    output:
        results("shrink", "shrink_curves", "shrink_targets"),
        tables("shrink", "shrink_by_dataset", "shrink_costs", "shrink_targets"),
        figures("shrink", "shrink_by_dataset", "shrink_cd"),
    params:
        settings=settings(),
    log:
        f"{LOGS}/shrink.log",
    message:
        "Analysing: shrink"
    script:
        "../scripts/shrink.py"
