"""The thesis's open questions, and the leaderboard."""

ON_BAGGING = ["bagging", "boosting_or_bagging"]


rule analyse_noise:
    """Does pruning undo the overfitting of wrong labels?"""
    input:
        scores=PLAN.scores("noise"),
    output:
        results("noise/noise", "noise/noise_by_dataset"),
        tables("noise"),
        figures("noise"),
    params:
        code=code("arms"),
        settings=settings(name="noise", axis="Training labels flipped", **voting("noise")),
    log:
        f"{LOGS}/noise.log",
    message:
        "Analysing: noise"
    script:
        "../scripts/arms.py"


rule analyse_base_learner:
    """Do the trees matter?"""
    input:
        scores=PLAN.scores("base_learner"),
    output:
        results("base_learner/base_learner", "base_learner/base_learner_by_dataset"),
        tables("base_learner"),
        figures("base_learner"),
    params:
        code=code("arms"),
        settings=settings(name="base_learner", axis="Trees", **voting("base_learner")),
    log:
        f"{LOGS}/base_learner.log",
    message:
        "Analysing: base learner"
    script:
        "../scripts/arms.py"


rule analyse_pool_size:
    """Does a larger pool give a better subset?"""
    input:
        scores=PLAN.scores("pool_size"),
    output:
        results("pool_size/pool_size", "pool_size/pool_size_by_dataset"),
        tables("pool_size"),
        figures("pool_size"),
    params:
        code=code("arms"),
        settings=settings(name="pool_size", axis="Pool size T", **voting("pool_size")),
    log:
        f"{LOGS}/pool_size.log",
    message:
        "Analysing: pool size"
    script:
        "../scripts/arms.py"


rule analyse_choose_k:
    """Can k be chosen automatically?"""
    input:
        scores=PLAN.scores("choose_k"),
    output:
        result("choose_k/choose_k"),
        tables("choose_k"),
        figures("choose_k"),
    params:
        code=code("choose_k"),
        settings=settings(**voting("choose_k")),
    log:
        f"{LOGS}/choose_k.log",
    message:
        "Analysing: choose k"
    script:
        "../scripts/choose_k.py"


rule time_leaderboard_timing:
    """Time every pruner."""
    input:
        **TIMED["leaderboard_timing"].inputs,
    output:
        timing=result("leaderboard/leaderboard_timing"),
    params:
        settings=TIMED["leaderboard_timing"].settings,
        code=TIMED["leaderboard_timing"].code,
        libraries=TIMED["leaderboard_timing"].libraries,
        location=TIMED["leaderboard_timing"].location,
    log:
        f"{LOGS}/time_leaderboard_timing.log",
    message:
        "Timing the pruners, with every other core idle"
    threads: EVERY_CORE
    script:
        "../scripts/time_pruners.py"


rule analyse_leaderboard:
    """Rank every pruner."""
    input:
        scores=PLAN.scores("leaderboard"),
        timing=result("leaderboard/leaderboard_timing"),
    output:
        results("leaderboard/leaderboard", "leaderboard/leaderboard_by_dataset"),
        tables("leaderboard"),
        figures("leaderboard"),
    params:
        code=code("leaderboard"),
        settings=settings(**voting("leaderboard")),
    log:
        f"{LOGS}/leaderboard.log",
    message:
        "Analysing: leaderboard"
    script:
        "../scripts/leaderboard.py"


rule analyse_sharpness:
    """The sweep behind the default of smooth_margin and refit."""
    input:
        scores=PLAN.scores("sharpness"),
    output:
        result("sharpness/sharpness"),
    params:
        code=code("sharpness"),
        settings=settings(name="sharpness"),
    log:
        f"{LOGS}/sharpness.log",
    message:
        "Analysing: sharpness"
    script:
        "../scripts/sharpness.py"


rule analyse_boosting_or_bagging:
    """Boosting against bagging and pruned bagging, with and without wrong labels."""
    input:
        scores=PLAN.scores("boosting_or_bagging"),
    output:
        results(*(f"boosting_or_bagging/boosting_or_bagging{end}" for end in ("", "_by_dataset"))),
        tables("boosting_or_bagging"),
    params:
        code=code("boosting_or_bagging"),
        settings=settings(
            arms=[
                [name, arm["ensemble"], arm["label_noise"]]
                for name, arm in PLAN.experiments["boosting_or_bagging"].arms.items()
            ]
        ),
    log:
        f"{LOGS}/boosting_or_bagging.log",
    message:
        "Analysing: boosting or bagging"
    script:
        "../scripts/boosting_or_bagging.py"
