"""What the repository keeps: each study by a command of its own, and a report that joins them."""

# By study: its tables and figures, and the files of its single splits.
PUBLISHED_STUDIES = {
    "thesis": (
        [*outputs(*THESIS), TIMED["timing"].path],
        splits_of(MAIN, *EXPERIMENTS, "savings"),
    ),
    "questions": (
        [*outputs(*QUESTIONS, *ON_BAGGING, "savings_shrunk"), TIMED["leaderboard_timing"].path, TIMED["bagging"].path],
        splits_of(*QUESTIONS, *ON_BAGGING),
    ),
    "shift": (outputs("shift") if SHIFT_SCORE_STEPS else [], [step.path for step in SHIFT_SCORE_STEPS]),
    "shrink": (outputs("shrink"), []),
    "images": (outputs("shift_images") if IMAGE_SCORE_STEPS else [], []),
}


rule check_publishing:
    """Refuse at the start what would otherwise be refused after an hour."""
    output:
        temp(touch(f"{RESULTS}/.checked_{{study}}")),
    params:
        settings=lambda wildcards: publishing(wildcards.study),
        commit=lambda wildcards: commit(),  # a killed run leaves its check behind
    log:
        f"{LOGS}/check_{{study}}.log",
    message:
        "Checking that this run can be published"
    priority: 30
    script:
        "../scripts/check_publishing.py"


for study, (files, splits) in PUBLISHED_STUDIES.items():

    rule:
        name:
            f"copy_{study}"
        input:
            checked=f"{RESULTS}/.checked_{study}",
            files=files,
            splits=splits,
        output:
            temp(touch(f"{RESULTS}/.publish_{study}")),
        params:
            settings=lambda wildcards, study=study: publishing(study),
            commit=lambda wildcards: commit(),
        log:
            f"{LOGS}/publish_{study}.log",
        message:
            f"Publishing the study {study}"
        script:
            "../scripts/publish.py"


# `publish` runs all studies but that on images, and then does what `publish_report` does.
JOINED_AFTER = {"publish_report": [], "publish": [s for s in PUBLISHED_STUDIES if s != "images"]}

for target, studies in JOINED_AFTER.items():

    rule:
        name:
            f"join_for_{target}"
        input:
            studies=[f"{RESULTS}/.publish_{study}" for study in studies],
            template=REPORT_TEMPLATE,
        output:
            temp(touch(f"{RESULTS}/.{target}")),
        params:
            settings=lambda wildcards: publishing("report", **report_settings("report", extended=True)),
            commit=lambda wildcards: commit(),
        log:
            f"{LOGS}/{target}.log",
        message:
            "Writing the published report and its guide"
        script:
            "../scripts/publish_report.py"


# Snakemake keeps a target's temporary input, and would then never publish or check again.
for target in [*(f"publish_{study}" for study in PUBLISHED_STUDIES), *JOINED_AFTER]:

    rule:
        name:
            target
        input:
            f"{RESULTS}/.{target}",
        log:
            f"{LOGS}/{target}_done.log",
        localrule: True
        message:
            "Published in results/published/ and figures/published/. `git status` lists the changes"
        shell:
            "rm -- {input:q} 2> {log:q}"
