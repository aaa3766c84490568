"""The thesis's open questions. They need no stage of their own, only an analysis each."""

AXES = {"noise": "Training labels flipped", "base_learner": "Trees", "pool_size": "Pool size T"}
QUESTIONS = [*AXES, "choose_k", "leaderboard"]

for name, axis in AXES.items():
    analysis(
        name,
        "questions:arms",
        scores=PLAN.scores(name),
        settings={"name": name, "axis": axis, **voting(name)},
        csv=[name, f"{name}_by_dataset"],
        tables=[name],
        figures=[name],
    )
analysis(
    "choose_k",
    "questions:choose_k",
    scores=PLAN.scores("choose_k"),
    settings=voting("choose_k"),
    csv=["choose_k"],
    tables=["choose_k"],
    figures=["choose_k"],
)
analysis(
    "leaderboard",
    "questions:leaderboard",
    scores=PLAN.scores("leaderboard"),
    timing=timed("leaderboard_timing", result("leaderboard_timing")),
    settings=voting("leaderboard"),
    csv=["leaderboard", "leaderboard_by_dataset"],
    tables=["leaderboard"],
    figures=["leaderboard"],
)
analysis(
    "sharpness",
    "questions:arm_means",
    scores=PLAN.scores("sharpness"),
    settings={"name": "sharpness"},
    csv=["sharpness"],
)
