"""What pruning saves in memory and work, beside voting early and shrinking."""


rule savings_runs:
    """Stop the vote early on all datasets, or shrink the pools of one repeat of a dataset."""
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


rule analyse_savings:
    """What each pruner keeps, its error at equal leaves, and the early vote."""
    input:
        scores=PLAN.scores("savings"),
        early=[step.path for step in EARLY_STEPS],
    output:
        results(*(f"savings/savings_{part}" for part in ("curves", "budgets", "early", "verdicts", "ranks", "paired"))),
        tables("savings_kept", "savings_budgets", "savings_shrunk_early", "savings_verdicts"),
        figures("savings", "cd_savings_5", "cd_savings_20", "cd_savings_50"),
    params:
        code=code("savings"),
        settings=settings(name="savings", **voting("savings")),
    log:
        f"{LOGS}/savings.log",
    message:
        "Analysing: savings"
    script:
        "../scripts/savings.py"


rule analyse_savings_shrunk:
    """What shrunk and retrained models add to that. It needs LightGBM."""
    input:
        scores=PLAN.scores("savings"),
        early=[step.path for step in EARLY_STEPS],
        shrunk=[step.path for step in SHRUNK_STEPS],
        without=outputs("savings"),  # the target gives these too
    output:
        results(*(f"savings/savings_shrunk_{part}" for part in ("budgets", "verdicts", "ranks", "paired"))),
        tables("savings_shrunk_budgets", "savings_shrunk_verdicts"),
        figures("savings_shrunk", "cd_savings_shrunk_5", "cd_savings_shrunk_20"),
    params:
        code=code("savings"),
        settings=settings(name="savings_shrunk", **voting("savings")),
    log:
        f"{LOGS}/savings_shrunk.log",
    message:
        "Analysing: savings, with shrinking"
    script:
        "../scripts/savings.py"
