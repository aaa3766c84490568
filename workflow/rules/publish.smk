"""The copies of two full runs that the repository keeps."""

PUBLISHING = {
    "published": settings(lock=str(ROOT / "requirements.lock")),
    "published_images": settings(lock=str(ROOT / "requirements.lock"), shift=PLAN.config["shift"]),
}


rule check_publishing:
    """Refuse at the start what would otherwise be refused after hours."""
    output:
        temp(touch(f"{RESULTS}/.checked_{{what}}")),
    params:
        settings=lambda wildcards: PUBLISHING[wildcards.what],
        commit=lambda wildcards: commit(),  # a killed run leaves its check behind
    log:
        f"{LOGS}/check_{{what}}.log",
    message:
        "Checking that this run can be published"
    priority: 30
    script:
        "../scripts/check_publishing.py"


rule copy_to_published:
    """Replace results/published and figures/published."""
    input:
        checked=f"{RESULTS}/.checked_published",
        files=[
            *outputs(*THESIS, *QUESTIONS, "savings_shrunk", *ON_BAGGING, *SHIFT, "shrink"),
            *(TIMED[name].path for name in ("timing", "leaderboard_timing", "bagging")),
        ],
        scores=PLAN.scores(),
        other_scores=[
            *(path for name in [*EXPERIMENTS, *QUESTIONS, "savings", *ON_BAGGING] for path in PLAN.scores(name)),
            *(step.path for step in SHIFT_SCORE_STEPS),
        ],
        page=rules.analyse_extended_report.output[0],
    output:
        temp(touch(f"{RESULTS}/.published")),
    params:
        settings=PUBLISHING["published"],
    log:
        f"{LOGS}/publish.log",
    message:
        "Publishing"
    script:
        "../scripts/publish.py"


rule publish_images:
    """Replace results/published/images and figures/published/images."""
    input:
        checked=f"{RESULTS}/.checked_published_images",
        files=outputs("shift_images") if IMAGE_SCORE_STEPS else [],
    output:
        temp(touch(f"{RESULTS}/.published_images")),
    params:
        settings=PUBLISHING["published_images"],
    log:
        f"{LOGS}/publish_images.log",
    message:
        "Publishing"
    script:
        "../scripts/publish_images.py"
