include: "workflow/rules/common.smk"
include: "workflow/rules/stages.smk"
include: "workflow/rules/analyses.smk"
include: "workflow/rules/questions.smk"
include: "workflow/rules/shift.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/targets.smk"


rule all:
    """Every table and figure of the thesis, the verdicts and the report."""
    default_target: True
    input:
        [OUTPUTS[name] for name in [*THESIS, "report"]],


rule tables:
    """Tables 1 and 4-9, the CD diagrams and the comparison with the thesis."""
    input:
        [OUTPUTS[name] for name in ("datasets", "results", "comparison")],


rule questions:
    """The thesis's open questions and the leaderboard."""
    input:
        [OUTPUTS[name] for name in QUESTIONS],


rule publish:
    """Run everything, and replace results/published and figures/published with it."""
    input:
        rules.copy_to_published.output,


onsuccess:
    warn_of_overrides()
    print(f"Tables and the report are in {RESULTS}/, and figures in {FIGURES}/.")
