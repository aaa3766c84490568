"""Shrinking tree models, beside its rivals."""

SHRINK_TABLES = ["groups", "saved", "costs", "methods", "by_dataset", "production"]


rule shrink_data:
    """Load one table."""
    output:
        archive="results/cache/shrink_data/{dataset}/{key}.npz",
    params:
        settings=planned("settings"),
        code=planned("code"),
        libraries=planned("libraries"),
        location=location,
    log:
        "logs/shrink_data/{dataset}/{key}.log",
    message:
        "{wildcards.dataset}: loading"
    priority: 10
    script:
        "../scripts/shrink_data.py"


rule shrink_runs:
    """Tune the large models on one split, and make each small in every way."""
    input:
        data=needed("data"),
    output:
        archive="results/cache/shrink_runs/{dataset}/{key}.npz",
    params:
        settings=planned("settings"),
        code=planned("code"),
        libraries=planned("libraries"),
    log:
        "logs/shrink_runs/{dataset}/{key}.log",
    message:
        "{wildcards.dataset}: shrinking on split {params.settings[split]}"
    script:
        "../scripts/shrink_runs.py"


rule analyse_shrink:
    """The shrinking study's tables and figures."""
    input:
        runs=[step.path for step in SHRINK_STEPS],
    output:
        results("shrink", "shrink_curves", "shrink_summary"),
        tables("shrink", *(f"shrink_{name}" for name in SHRINK_TABLES)),
        figures("shrink", "shrink_curves"),
    params:
        code=code("shrink"),
        settings=settings(),
    log:
        f"{LOGS}/shrink.log",
    message:
        "Analysing: shrink"
    script:
        "../scripts/shrink.py"
