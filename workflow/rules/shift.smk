"""Topology-aware pruning under domain shift."""

SHIFT_SCORES = f"{RESULTS}/shift/{{pool}}/{{dataset}}.csv"


rule shift_data:
    """Load the domains of one benchmark."""
    output:
        archive="results/cache/shift_data/{dataset}/{key}.npz",
    params:
        settings=planned("settings"),
        code=planned("code"),
        libraries=planned("libraries"),
        location=location,
    log:
        "logs/shift_data/{dataset}/{key}.log",
    message:
        "{wildcards.dataset}: loading"
    priority: 10
    script:
        "../scripts/shift_data.py"


rule shift_pools:
    """Train on all domains but one, for each domain and seed."""
    input:
        data=needed("data"),
    output:
        archive="results/cache/shift_pools/{dataset}/{key}.npz",
    params:
        settings=planned("settings"),
        code=planned("code"),
        libraries=planned("libraries"),
    log:
        "logs/shift_pools/{dataset}/{key}.log",
    message:
        "{wildcards.dataset}: training"
    script:
        "../scripts/shift_pools.py"


rule shift_scores:
    """Select in every way, and score on the domain that was left out."""
    input:
        pools=needed("pools", SHIFT_SCORES),
    output:
        scores=SHIFT_SCORES,
    params:
        settings=planned("settings", SHIFT_SCORES),
        code=planned("code", SHIFT_SCORES),
        libraries=planned("libraries", SHIFT_SCORES),
    log:
        f"{LOGS}/shift/{{pool}}/{{dataset}}.log",
    message:
        "{wildcards.dataset}: pruning and scoring the {wildcards.pool}"
    wildcard_constraints:
        pool="networks|trees",
    script:
        "../scripts/shift_scores.py"


rule analyse_shift:
    """The shift study's tables and figures."""
    input:
        scores=[step.path for step in SHIFT_SCORE_STEPS],
        pools=[step.path for step in SHIFT_POOL_STEPS[:1]],
    output:
        results("shift/shift", "shift/shift_by_domain", "shift/shift_relaxation", "shift/shift_distances"),
        tables("shift", "shift_effect", "shift_distances"),
        figures("shift_weight", "shift_k", "shift_topology"),
    params:
        code=code("shift"),
        settings=settings(k=PLAN.config["shift"]["k"], weight=PLAN.config["shift"]["weight"]),
    log:
        f"{LOGS}/shift.log",
    message:
        "Analysing: shift"
    script:
        "../scripts/shift.py"
