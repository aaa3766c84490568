"""The thesis's tables and figures, and the verdicts on its claims."""

from boostprune.study.thesis.numbers import VARIANT_DATASETS

# The mixed vote is unfair, so its tables of test error are repeated with one vote for all.
FAIR_VOTES = ["majority", "weighted"] * (MAIN_ARM["vote"] == "mixed")
# The splits of Table 2 that the thesis has numbers for.
COMPARED_VARIANTS = [
    path
    for name, path in zip(PLAN.experiments["variants"].datasets, PLAN.scores("variants"))
    if name in VARIANT_DATASETS
]

# The experiment behind each input of the verdicts.
JUDGED = {"scores": MAIN, "small_pools": "exhaustive", "variants": "variants", "timing": "timing"}


rule analyse_datasets:
    """Table 1, and where each dataset came from."""
    input:
        data=[step.path for step in PLAN.data.values()],
    output:
        result("provenance"),
        tables("table1"),
    params:
        code=code("datasets"),
        settings=settings(
            data=[[name, step.path, step.key] for name, step in PLAN.data.items()],
            folds=PLAN.config["folds"],
            splitting={name: splitting(PLAN.config["sources"][name]) for name in PLAN.data},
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
        indexes=PLAN.indexes(),
    output:
        results("objective", "test_error", "ranks", "paired", "paired_t_tests"),
        tables("ranks", *(name for _, *names in TABLES for name in names)),
        figures(*(f"cd_k{k}" for k, *_ in TABLES)),
        results("test_error_by_vote", "ranks_by_vote", "paired_by_vote") if FAIR_VOTES else [],
        tables(*(f"{name}_{vote}" for *_, name in TABLES for vote in FAIR_VOTES)),
        figures(*(f"cd_k{k}_{vote}" for k, *_ in TABLES for vote in FAIR_VOTES)),
    params:
        code=code("results"),
        settings=settings(
            tables=TABLES, methods=MAIN_ARM["methods"], fair_votes=FAIR_VOTES, **voting(MAIN)
        ),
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
        # The target `tables` trains no pool for Table 2, and compares it only if an earlier run has.
        variants=lambda wildcards: [
            path
            for path in COMPARED_VARIANTS
            if set(workflow.dag_settings.targets) != {"tables"} or Path(path).exists()
        ],
    output:
        results("comparison", "agreement", "agreement_by_dataset", "closeness"),
        figures("comparison"),
    params:
        code=code("comparison"),
        settings=settings(vote="mixed"),
    log:
        f"{LOGS}/comparison.log",
    message:
        "Analysing: comparison"
    localrule: True  # a cluster's job would not know the targets
    script:
        "../scripts/comparison.py"


rule analyse_vote_effect:
    """Pruning against the baselines, under each vote."""
    input:
        scores=PLAN.scores(),
    output:
        results("vote_effect", "vote_effect_by_dataset"),
        figures("vote_effect", "vote_effect_by_dataset"),
    params:
        code=code("vote_effect"),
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
    output:
        result("boosting_variants"),
        tables("table2"),
    params:
        code=code("variants"),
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
    output:
        result("exhaustive"),
        figures(*(f"exhaustive/{name}" for name in PLAN.experiments["exhaustive"].datasets)),
    params:
        code=code("exhaustive"),
        settings=settings(folds=PLAN.config["folds"], **voting("exhaustive")),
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
    output:
        result("optimum/optimum"),
    params:
        code=code("optimum"),
        settings=settings(is_same_problem=PLAN.has_same_problems(MAIN, "optimum")),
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
    output:
        result("curves"),
        figures("training_error", "ordered_ensembles"),
    params:
        code=code("curves"),
        settings=settings(folds=PLAN.config["folds"], **voting("curves")),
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
        settings=TIMED["timing"].settings,
        code=TIMED["timing"].code,
        libraries=TIMED["timing"].libraries,
        location=TIMED["timing"].location,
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
    output:
        result("timing_exponents"),
        tables("table3"),
        figures("timing"),
    params:
        code=code("timing"),
        settings=settings(**what_is_timed()),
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
    output:
        results("calibration/calibration", "calibration/calibration_by_dataset"),
        tables("calibration"),
        figures("calibration"),
    params:
        code=code("calibration"),
        settings=settings(arms=rules_by_arm("calibration"), **voting("calibration")),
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
        optimum=result("optimum/optimum"),
        timing=result("timing"),
    output:
        results("claims", "verdicts"),
        tables("claims"),
    params:
        code=code("claims"),
        settings=settings(
            vote=MAIN_ARM["vote"],
            boosted=[name for name, source in JUDGED.items() if PLAN.experiments[source].is_boosted],
        ),
    log:
        f"{LOGS}/claims.log",
    message:
        "Analysing: claims"
    script:
        "../scripts/claims.py"
