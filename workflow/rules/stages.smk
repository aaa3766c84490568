"""From data to per-split scores. Every experiment runs through these rules.

A cached file is named by a hash of all that it depends on. Pools and selections are made in
batches, whose output is a manifest that lists the files.
"""

DATA = planned(f"{CACHE}/data/{{dataset}}/{{key}}.npz")
SPLITS = planned(f"{CACHE}/splits/{{dataset}}/{{key}}.npz")
POOLS = planned(f"{CACHE}/pools/{{dataset}}/{{key}}.txt")
SELECTIONS = planned(f"{CACHE}/selections/{{dataset}}/{{key}}.txt")
SCORES = planned(f"{RESULTS}/{{experiment}}datasets/{{dataset}}.csv")


rule data:
    """Load one dataset, and check its fingerprint."""
    output:
        data=DATA.path,
    params:
        task=DATA.task,
    log:
        "logs/data/{dataset}/{key}.log",
    message:
        "{wildcards.dataset}: loading"
    # Missing data should end a run before anything is trained.
    priority: 10
    script:
        "../scripts/data.py"


rule splits:
    """Deal the folds that every experiment shares."""
    input:
        data=SPLITS.input("data"),
    output:
        splits=SPLITS.path,
    params:
        task=SPLITS.task,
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
        touch(f"{CACHE}/kernels/{{key}}.txt"),
    params:
        settings={"methods": COMPILED_EARLY},
    log:
        "logs/kernels/{key}.log",
    message:
        "Preparing the pruners"
    priority: 20
    script:
        "../scripts/kernels.py"


rule pools:
    """Train ensembles, and store every tree's predictions."""
    input:
        data=POOLS.input("data"),
        splits=POOLS.input("splits"),
    output:
        manifest=POOLS.path,
    params:
        task=POOLS.task,
    log:
        "logs/pools/{dataset}/{key}.log",
    message:
        "{wildcards.dataset}: training"
    script:
        "../scripts/pools.py"


rule selections:
    """Prune stored pools, on their training rows alone."""
    input:
        pools=SELECTIONS.input("pools"),
        kernels=ancient(KERNELS),
    output:
        manifest=SELECTIONS.path,
    params:
        task=SELECTIONS.task,
        what=SELECTIONS.label,
    log:
        "logs/selections/{dataset}/{key}.log",
    message:
        "{wildcards.dataset}: pruning by {params.what}"
    script:
        "../scripts/selections.py"


rule scores:
    """Score one dataset's selections on the test rows."""
    input:
        pools=SCORES.input("pools"),
        selections=SCORES.input("selections"),
        stamp=SCORES.input("stamp"),
    output:
        scores=SCORES.path,
        lookup=f"{RESULTS}/{{experiment}}index/{{dataset}}.csv",
    params:
        task=SCORES.task,
    log:
        f"{LOGS}/{{experiment}}scores/{{dataset}}.log",
    message:
        "{wildcards.dataset}: scoring for {output.scores}"
    wildcard_constraints:
        experiment=r"(\w+/)?",
    script:
        "../scripts/scores.py"
