"""The HTML reports, and the copy of one full run that the repository keeps."""

EXTRAS = ["shift", *QUESTIONS]
THESIS = [name for name in OUTPUTS if name not in [*EXTRAS, "sharpness"]]
SHOWN = {key: value for key, value in PLAN.config.items() if not key.endswith(("mirror", "sources"))}

for name, parts in {"report": THESIS, "extended_report": THESIS + EXTRAS}.items():
    analysis(
        name,
        "report:report",
        parts=[path for part in parts for path in OUTPUTS[part]],
        template=str(ROOT / "workflow/report/report.html.j2"),
        settings={"name": name, "config": SHOWN, "tables": TABLES, "extended": parts != THESIS},
        other=[f"{RESULTS}/{name}.html"],
    )

SCORED = ["variants", "exhaustive", "optimum", "curves", "calibration", *QUESTIONS]
PUBLISH = PLAN.result(
    "publish",
    "publish:publish",
    {"results": RESULTS, "figures": FIGURES},
    files=[path for part in THESIS + EXTRAS for path in OUTPUTS[part]]
    + [result("timing"), result("leaderboard_timing")],
    scores=PLAN.scores(),
    other_scores=[path for name in SCORED for path in PLAN.scores(name)]
    + [step.path for step in SHIFT_SCORES],
    page=OUTPUTS["extended_report"][0],
)


rule copy_to_published:
    input:
        **PUBLISH.inputs,
    output:
        temp(touch(f"{RESULTS}/.published")),
    params:
        task=task(PUBLISH),
    log:
        f"{LOGS}/publish.log",
    script:
        JOB
