"""Topology-aware pruning under domain shift."""

SHIFT_FILE = planned(f"{CACHE}/shift/{{dataset}}/{{key}}.npz")
SHIFT_SCORE = planned(RESULTS + "/shift/{pool}/{dataset}.csv")


rule shift_data_or_pools:
    input:
        SHIFT_FILE.inputs,
    output:
        archive=SHIFT_FILE.path,
    params:
        task=SHIFT_FILE.task,
    log:
        "logs/shift/{dataset}/{key}.log",
    script:
        JOB


rule shift_scores:
    input:
        SHIFT_SCORE.inputs,
    output:
        scores=SHIFT_SCORE.path,
    params:
        task=SHIFT_SCORE.task,
    log:
        LOGS + "/shift/{pool}/{dataset}.log",
    wildcard_constraints:
        pool="networks|trees",
    script:
        JOB


analysis(
    "shift",
    "shift:shift",
    scores=[step.path for step in SHIFT_SCORES],
    pools=SHIFT_POOLS[0].path,
    settings={key: PLAN.config["shift"][key] for key in ("k", "weight")},
    csv=["shift", "shift_by_domain", "shift_relaxation"],
    tables=["shift", "shift_effect"],
    figures=["shift_weight", "shift_k", "shift_topology"],
)
