"""From scores to tables and figures. Each `analysis` line below becomes one rule."""

OUTPUTS = {}  # by rule name
ALPHA = PLAN.config["significance"]


def result(name):
    return f"{RESULTS}/{name}.csv"


def analysis(name, function, *, csv=(), tables=(), figures=(), other=(), settings={}, **inputs):
    settings = {"results": RESULTS, "figures": FIGURES, "significance": ALPHA, **settings}
    step = PLAN.result(name, f"analyses.{function}", settings, **inputs)
    OUTPUTS[name] = [
        *map(result, csv),
        *expand(RESULTS + "/tables/{name}.{suffix}", name=tables, suffix=["md", "html", "tex"]),
        *expand(FIGURES + "/{name}.{suffix}", name=figures, suffix=["pdf", "png"]),
        *other,
    ]

    rule:
        name:
            f"analyse_{name}"
        input:
            **step.inputs,
        output:
            OUTPUTS[name],
        params:
            task=task(step),
        log:
            f"{LOGS}/{name}.log",
        script:
            JOB


def timed(experiment, output):
    step = PLAN.timing(experiment)

    rule:
        name:
            f"time_{experiment}"
        input:
            **step.inputs,
        output:
            timing=output,
        params:
            task=task(step),
        log:
            f"{LOGS}/time_{experiment}.log",
        # Claiming every core makes the job run alone. It uses one.
        threads: workflow.cores
        script:
            JOB

    return output


def voting(experiment):
    """What a caption says of how an experiment was run."""
    arm = next(iter(PLAN.experiments[experiment].arms.values()))
    return {"vote": arm["vote"], "notice": override_notice(PLAN.config)}


ABLATION = PLAN.experiments["calibration"].arms
KS = PLAN.experiments[MAIN].arms[""]["ks"]
THESIS_TABLES = {21: ["table4", "table5"], 31: ["table6", "table7"], 51: ["table8", "table9"]}
TABLES = [[k, *THESIS_TABLES.get(k, [f"objective_k{k}", f"test_error_k{k}"])] for k in KS]

analysis(
    "datasets",
    "tables:datasets",
    data=[step.path for step in PLAN.data.values()],
    settings={
        "data": [[name, step.path, step.key] for name, step in PLAN.data.items()],
        "folds": PLAN.config["folds"],
    },
    csv=["provenance"],
    tables=["table1"],
)
analysis(
    "results",
    "tables:results",
    scores=PLAN.scores(),
    settings={"tables": TABLES, **voting(MAIN)},
    csv=["objective", "test_error", "ranks", "paired"],
    tables=[name for _, *names in TABLES for name in names],
    figures=[f"cd_k{k}" for k in KS],
)
analysis(
    "comparison",
    "comparison:comparison",
    scores=PLAN.scores(),
    csv=["comparison", "agreement", "agreement_by_dataset"],
    figures=["comparison"],
)
analysis(
    "vote_effect",
    "vote_effect:vote_effect",
    scores=PLAN.scores(),
    csv=["vote_effect"],
    figures=["vote_effect"],
)
analysis(
    "variants",
    "variants:variants",
    scores=PLAN.scores("variants"),
    settings=voting("variants"),
    csv=["boosting_variants"],
    tables=["table2"],
)
analysis(
    "exhaustive",
    "exhaustive:exhaustive",
    scores=PLAN.scores("exhaustive"),
    csv=["exhaustive"],
    figures=[f"exhaustive/{name}" for name in PLAN.experiments["exhaustive"].datasets],
)
analysis(
    "optimum",
    "exhaustive:optimum",
    scores=PLAN.scores(),
    exact=PLAN.scores("optimum"),
    csv=["optimum"],
)
analysis(
    "curves",
    "curves:curves",
    scores=PLAN.scores("curves"),
    csv=["curves"],
    figures=["training_error", "ordered_ensembles"],
)
analysis(
    "timing",
    "timing:timing",
    timing=timed("timing", result("timing")),
    csv=["timing_exponents"],
    tables=["table3"],
    figures=["timing"],
)
analysis(
    "calibration",
    "calibration:calibration",
    scores=PLAN.scores("calibration"),
    settings={"arms": [[name, {r: arm[r] for r in RECIPE}] for name, arm in ABLATION.items()]},
    csv=["calibration", "calibration_by_dataset"],
    tables=["calibration"],
    figures=["calibration"],
)
analysis(
    "claims",
    "verdicts:verdicts",
    scores=PLAN.scores(),
    small_pools=PLAN.scores("exhaustive"),
    exhaustive=result("exhaustive"),
    variants=PLAN.scores("variants"),
    timing=result("timing"),
    optimum=result("optimum"),
    exact=PLAN.scores("optimum"),
    settings={"vote": PLAN.config["vote"]},
    csv=["claims", "verdicts"],
    tables=["claims"],
)
