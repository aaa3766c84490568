"""The HTML reports, and the copy of one full run that the repository keeps."""


rule analyse_report:
    """One page with the thesis's results."""
    input:
        parts=outputs(*THESIS),
        template=str(ROOT / "workflow/report/report.html.j2"),
    output:
        report(f"{RESULTS}/report.html", category="Reports"),
    params:
        code=code("report"),
        settings=settings(name="report", config=SHOWN_CONFIG, tables=TABLES, extended=False),
    log:
        f"{LOGS}/report.log",
    message:
        "Writing the report"
    script:
        "../scripts/report.py"


rule analyse_extended_report:
    """The same page, with the open questions and the studies of shift and shrinking."""
    input:
        parts=outputs(*THESIS, *QUESTIONS, "savings_shrunk", "bagging", *SHIFT, "shrink"),
        template=str(ROOT / "workflow/report/report.html.j2"),
    output:
        report(f"{RESULTS}/extended_report.html", category="Reports"),
    params:
        code=code("report"),
        settings=settings(
            name="extended_report", config=SHOWN_CONFIG, tables=TABLES, extended=True, shift=SHIFT
        ),
    log:
        f"{LOGS}/extended_report.log",
    message:
        "Writing the extended report"
    script:
        "../scripts/report.py"


rule copy_to_published:
    """Replace results/published and figures/published."""
    input:
        files=[
            *outputs(*THESIS, *QUESTIONS, "savings_shrunk", "bagging", *SHIFT, "shrink"),
            *(step.path for step in TIMED.values()),
        ],
        scores=PLAN.scores(),
        other_scores=[
            *(path for name in [*EXPERIMENTS, *QUESTIONS, "savings", "bagging"] for path in PLAN.scores(name)),
            *(step.path for step in SHIFT_SCORE_STEPS),
        ],
        page=rules.analyse_extended_report.output[0],
    output:
        temp(touch(f"{RESULTS}/.published")),
    params:
        settings=settings(),
    log:
        f"{LOGS}/publish.log",
    message:
        "Publishing"
    script:
        "../scripts/publish.py"
