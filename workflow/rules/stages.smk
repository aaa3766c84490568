"""From data to per-split scores. Every experiment runs through these rules.

A cached file is named by its key: a hash of its params and of all that is upstream.
"""

SCORES = f"{RESULTS}/{{experiment}}datasets/{{dataset}}.csv"


rule data:
    """Load one dataset, and check its fingerprint."""
    output:
        data="results/cache/data/{dataset}/{key}.npz",
    params:
        settings=planned("settings"),
        code=planned("code"),
        libraries=planned("libraries"),
        function=planned("function"),
        location=location,
    log:
        "logs/data/{dataset}/{key}.log",
    message:
        "{wildcards.dataset}: loading"
    # An earlier load of the same content, which pools may stand on, is never made again.
    wildcard_constraints:
        key="|".join(step.key for step in PLAN.data.values()),
    # Missing data should end a run before anything is trained.
    priority: 10
    script:
        "../scripts/planned.py"


rule splits:
    """Deal the folds that every experiment shares."""
    input:
        data=needed("data"),
    output:
        splits="results/cache/splits/{dataset}/{key}.npz",
    params:
        settings=planned("settings"),
        code=planned("code"),
        libraries=planned("libraries"),
    log:
        "logs/splits/{dataset}/{key}.log",
    message:
        "{wildcards.dataset}: splitting"
    priority: 5
    script:
        "../scripts/splits.py"


rule kernels:
    """Compile the pruners on a spare core, while the first pools job compiles the trainer."""
    output:
        touch("results/cache/kernels.txt"),
    params:
        settings={"methods": ["greedy", "sdp", "genetic", "annealing"]},
    log:
        "logs/kernels.log",
    message:
        "Preparing the pruners"
    priority: 20
    script:
        "../scripts/kernels.py"


rule pools:
    """Train the ensembles of one repeat, and store every tree's predictions."""
    input:
        data=needed("data"),
        splits=needed("splits"),
    output:
        pools="results/cache/pools/{dataset}/{key}.npz",
    params:
        settings=planned("settings"),
        code=planned("code"),
        libraries=planned("libraries"),
        function=planned("function"),
        label=planned("label"),
    log:
        "logs/pools/{dataset}/{key}.log",
    message:
        "{wildcards.dataset}: training {params.label}"
    script:
        "../scripts/pools.py"


rule selections:
    """Prune one experiment's pools of a dataset, on their training rows alone."""
    input:
        pools=needed("pools"),
    output:
        selections="results/cache/selections/{dataset}/{key}.npz",
    params:
        settings=planned("settings"),
        code=planned("code"),
        libraries=planned("libraries"),
        location=location,
        label=planned("label"),
    log:
        "logs/selections/{dataset}/{key}.log",
    message:
        "{wildcards.dataset}: pruning by {params.label}"
    script:
        "../scripts/selections.py"


rule scores:
    """Score one dataset's selections on the test rows."""
    input:
        data=needed("data", SCORES),
        pools=needed("pools", SCORES),
        selections=needed("selections", SCORES),
    output:
        scores=SCORES,
        lookup=f"{RESULTS}/{{experiment}}index/{{dataset}}.csv",
    params:
        settings=planned("settings", SCORES),
        code=planned("code", SCORES),
        libraries=planned("libraries", SCORES),
    log:
        f"{LOGS}/{{experiment}}scores/{{dataset}}.log",
    message:
        "{wildcards.dataset}: scoring for {output.scores}"
    wildcard_constraints:
        experiment=r"(\w+/)?",
    script:
        "../scripts/scores.py"


for name in PAPERS:

    rule:
        name:
            f"time_{name}"
        input:
            **TIMED[name].inputs,
        output:
            timing=report(TIMED[name].path, category="Results"),
        params:
            settings=TIMED[name].settings,
            code=TIMED[name].code,
            libraries=TIMED[name].libraries,
            location=TIMED[name].location,
        log:
            f"{LOGS}/time_{name}.log",
        message:
            f"Timing the methods of {name}, with every other core idle"
        threads: EVERY_CORE
        script:
            "../scripts/time_pruners.py"
