"""The thesis's tables and figures, and the verdicts on its claims."""


rule analyse_datasets:
    """Table 1, and where each dataset came from."""
    input:
        data=[step.path for step in PLAN.data.values()],
        stamp=stamp("datasets"),
    output:
        result("provenance"),
        tables("table1"),
    params:
        settings=settings(
            data=[[name, step.path, step.key] for name, step in PLAN.data.items()],
            folds=PLAN.config["folds"],
        ),
    log:
        f"{LOGS}/datasets.log",
    message:
        "Analysing: datasets"
    script:
        "../scripts/datasets.py"


rule analyse_results:
    """Tables 4-9, and the rank tests with Figures 8-10."""
    input:
        scores=PLAN.scores(),
        stamp=stamp("results"),
    output:
        results("objective", "test_error", "ranks", "paired"),
        tables(*(name for _, *names in TABLES for name in names)),
        figures(*(f"cd_k{k}" for k, *_ in TABLES)),
    params:
        settings=settings(tables=TABLES, **voting(MAIN)),
    log:
        f"{LOGS}/results.log",
    message:
        "Analysing: results"
    script:
        "../scripts/results.py"


rule analyse_comparison:
    """Each of our numbers beside the published one."""
    input:
        scores=PLAN.scores(),
        stamp=stamp("comparison"),
    output:
        results("comparison", "agreement", "agreement_by_dataset"),
        figures("comparison"),
    params:
        settings=settings(),
    log:
        f"{LOGS}/comparison.log",
    message:
        "Analysing: comparison"
    script:
        "../scripts/comparison.py"


rule analyse_vote_effect:
    """Pruning against the baselines, under each vote."""
    input:
        scores=PLAN.scores(),
        stamp=stamp("vote_effect"),
    output:
        result("vote_effect"),
        figures("vote_effect"),
    params:
        settings=settings(),
    log:
        f"{LOGS}/vote_effect.log",
    message:
        "Analysing: vote effect"
    script:
        "../scripts/vote_effect.py"


rule analyse_variants:
    """Table 2."""
    input:
        scores=PLAN.scores("variants"),
        stamp=stamp("variants"),
    output:
        result("boosting_variants"),
        tables("table2"),
    params:
        settings=settings(**voting("variants")),
    log:
        f"{LOGS}/variants.log",
    message:
        "Analysing: variants"
    script:
        "../scripts/variants.py"


rule analyse_exhaustive:
    """Figures 7 and 11-19: each pruner against the optimum of 31 trees."""
    input:
        scores=PLAN.scores("exhaustive"),
        stamp=stamp("exhaustive"),
    output:
        result("exhaustive"),
        figures(*(f"exhaustive/{name}" for name in PLAN.experiments["exhaustive"].datasets)),
    params:
        settings=settings(),
    log:
        f"{LOGS}/exhaustive.log",
    message:
        "Analysing: exhaustive"
    script:
        "../scripts/exhaustive.py"


rule analyse_optimum:
    """Each pruner against the optimum of the whole pools."""
    input:
        scores=PLAN.scores(),
        exact=PLAN.scores("optimum"),
        stamp=stamp("optimum"),
    output:
        result("optimum"),
    params:
        settings=settings(),
    log:
        f"{LOGS}/optimum.log",
    message:
        "Analysing: optimum"
    script:
        "../scripts/optimum.py"


rule analyse_curves:
    """Figures 4 and 6."""
    input:
        scores=PLAN.scores("curves"),
        stamp=stamp("curves"),
    output:
        result("curves"),
        figures("training_error", "ordered_ensembles"),
    params:
        settings=settings(),
    log:
        f"{LOGS}/curves.log",
    message:
        "Analysing: curves"
    script:
        "../scripts/curves.py"


rule time_timing:
    """Time the thesis's pruners."""
    input:
        **TIMED["timing"].inputs,
    output:
        timing=result("timing"),
    params:
        task=task(TIMED["timing"]),
    log:
        f"{LOGS}/time_timing.log",
    message:
        "Timing the pruners, with every other core idle"
    threads: EVERY_CORE
    script:
        "../scripts/time_pruners.py"


rule analyse_timing:
    """Table 3."""
    input:
        timing=result("timing"),
        stamp=stamp("timing"),
    output:
        result("timing_exponents"),
        tables("table3"),
        figures("timing"),
    params:
        settings=settings(),
    log:
        f"{LOGS}/timing.log",
    message:
        "Analysing: timing"
    script:
        "../scripts/timing.py"


rule analyse_calibration:
    """What each rule of the authors' recipe does."""
    input:
        scores=PLAN.scores("calibration"),
        stamp=stamp("calibration"),
    output:
        results("calibration", "calibration_by_dataset"),
        tables("calibration"),
        figures("calibration"),
    params:
        settings=settings(arms=rules_by_arm("calibration")),
    log:
        f"{LOGS}/calibration.log",
    message:
        "Analysing: calibration"
    script:
        "../scripts/calibration.py"


rule analyse_claims:
    """The verdicts."""
    input:
        scores=PLAN.scores(),
        small_pools=PLAN.scores("exhaustive"),
        variants=PLAN.scores("variants"),
        exact=PLAN.scores("optimum"),
        exhaustive=result("exhaustive"),
        optimum=result("optimum"),
        timing=result("timing"),
        stamp=stamp("claims"),
    output:
        results("claims", "verdicts"),
        tables("claims"),
    params:
        settings=settings(vote=PLAN.config["vote"]),
    log:
        f"{LOGS}/claims.log",
    message:
        "Analysing: claims"
    script:
        "../scripts/claims.py"
