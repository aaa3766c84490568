"""The HTML reports."""

REPORT_TEMPLATE = str(ROOT / "workflow/report/report.html.j2")


rule analyse_report:
    """One page with the thesis's results."""
    input:
        parts=outputs(*THESIS),
        template=REPORT_TEMPLATE,
    output:
        report(f"{RESULTS}/report.html", category="Reports"),
    params:
        code=code("report"),
        shown=shown_as_is,
        settings=settings(**report_settings("report", extended=False)),
    log:
        f"{LOGS}/report.log",
    message:
        "Writing the report"
    script:
        "../scripts/report.py"


rule analyse_extended_report:
    """The same page, with the open questions and the studies of shift and shrinking."""
    input:
        parts=outputs(*THESIS, *QUESTIONS, "savings_shrunk", *ON_BAGGING, *SHIFT, "shrink"),
        template=REPORT_TEMPLATE,
    output:
        report(f"{RESULTS}/extended_report.html", category="Reports"),
    params:
        code=code("report"),
        shown=shown_as_is,
        settings=settings(**report_settings("extended_report", extended=True)),
    log:
        f"{LOGS}/extended_report.log",
    message:
        "Writing the extended report"
    script:
        "../scripts/report.py"
