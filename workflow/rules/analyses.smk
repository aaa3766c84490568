"""From scores to tables and figures. Each `analysis` line below becomes one rule."""

OUTPUTS = {}  # by rule name


def result(name):
    return f"{RESULTS}/{name}.csv"


def analysis(name, function, *, csv=(), tables=(), figures=(), other=(), settings={}, **inputs):
    settings = {"results": RESULTS, "figures": FIGURES, **settings}
    step = PLAN.result(name, f"analyses.{function}", settings, **inputs)
    OUTPUTS[name] = [
        *map(result, csv),
        *expand(RESULTS + "/tables/{name}.{suffix}", name=tables, suffix=["md", "tex"]),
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


READING = [*PLAN.config["experiments"]["calibration"]["grid"], "vote"]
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
    settings={"tables": TABLES},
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
FIRST_POOLS = [
    [settings["dataset"], settings["arms"][0]["pools"][0], settings["arms"][0]["pool_keys"][0]]
    for settings in (PLAN.steps[path].task["settings"] for path in PLAN.scores())
]
analysis(
    "diagnosis",
    "diagnosis:diagnosis",
    pools=[path for _, path, _ in FIRST_POOLS],
    settings={"pools": FIRST_POOLS},
    csv=["diagnosis"],
)
analysis(
    "variants",
    "variants:variants",
    scores=PLAN.scores("variants"),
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
    settings={"reading": {key: PLAN.config[key] for key in READING}},
    csv=["calibration"],
    tables=["calibration"],
    figures=["calibration"],
)
analysis(
    "claims",
    "claims:claims",
    scores=PLAN.scores(),
    paired=result("paired"),
    exhaustive=result("exhaustive"),
    variants=result("boosting_variants"),
    timing=result("timing"),
    optimum=result("optimum"),
    csv=["claims"],
    tables=["claims"],
)
