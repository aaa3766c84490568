"""From data to per-split scores. Every experiment runs through these rules."""

DATA, SPLITS, POOLS, SELECTIONS = (
    planned(f"{CACHE}/{stage}/{{dataset}}/{{key}}.npz")
    for stage in ("data", "splits", "pools", "selections")
)
SCORES = planned(RESULTS + "/{experiment}datasets/{dataset}.csv")


rule data:
    output:
        data=DATA.path,
    params:
        task=DATA.task,
    log:
        "logs/data/{dataset}/{key}.log",
    # Missing data should end a run before anything is trained.
    priority: 10
    script:
        JOB


rule splits:
    input:
        SPLITS.inputs,
    output:
        splits=SPLITS.path,
    params:
        task=SPLITS.task,
    log:
        "logs/splits/{dataset}/{key}.log",
    script:
        JOB


rule pools:
    input:
        POOLS.inputs,
    output:
        pools=POOLS.path,
    params:
        task=POOLS.task,
    log:
        "logs/pools/{dataset}/{key}.log",
    script:
        JOB


rule selections:
    input:
        SELECTIONS.inputs,
    output:
        selections=SELECTIONS.path,
    params:
        task=SELECTIONS.task,
    log:
        "logs/selections/{dataset}/{key}.log",
    script:
        JOB


rule scores:
    input:
        SCORES.inputs,
    output:
        scores=SCORES.path,
    params:
        task=SCORES.task,
    log:
        LOGS + "/{experiment}scores/{dataset}.log",
    wildcard_constraints:
        experiment=r"(\w+/)?",
    script:
        JOB
