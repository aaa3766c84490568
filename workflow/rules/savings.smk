"""What pruning saves in memory and work, beside voting early and shrinking."""


rule savings_runs:
    """Stop the vote early, or shrink the pools, on one repeat of a dataset."""
    input:
        files=needed("files"),
    output:
        archive="results/cache/savings/{dataset}/{key}.npz",
    params:
        settings=planned("settings"),
        code=planned("code"),
        libraries=planned("libraries"),
        function=planned("function"),
    log:
        "logs/savings/{dataset}/{key}.log",
    message:
        "{wildcards.dataset}: measuring savings"
    script:
        "../scripts/planned.py"


# The second adds shrunk and retrained models, and needs LightGBM.
for name, more in {"savings": {}, "savings_shrunk": {"shrunk": [s.path for s in SHRUNK_STEPS]}}.items():

    rule:
        name:
            f"analyse_{name}"
        input:
            scores=PLAN.scores("savings"),
            early=[step.path for step in EARLY_STEPS],
            **more,
        output:
            results(*(f"{name}_{part}" for part in ("curves", "budgets", "early", "verdicts"))),
            tables(*(f"{name}_{part}" for part in ("kept", "budgets", "early", "verdicts"))),
            figures(name, *(f"cd_{name}_{share}" for share in (5, 20, 50))),
        params:
            code=code("savings"),
            settings=settings(name=name, **voting("savings")),
        log:
            f"{LOGS}/{name}.log",
        message:
            "Analysing: savings"
        script:
            "../scripts/savings.py"
