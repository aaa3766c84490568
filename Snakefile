include: "workflow/rules/common.smk"
include: "workflow/rules/stages.smk"
include: "workflow/rules/thesis.smk"
include: "workflow/rules/savings.smk"
include: "workflow/rules/questions.smk"
include: "workflow/rules/paper.smk"
include: "workflow/rules/shift.smk"
include: "workflow/rules/shift_images.smk"
include: "workflow/rules/shrink.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/publish.smk"

# Other pools than the thesis's cannot be set beside its numbers.
OWN = [MAIN] * (MAIN in PAPERS)
OWN_POOLS = MAIN_ARM["is_own_pool"]
ALL = ["datasets", *OWN] if OWN_POOLS else [*THESIS, *OWN, "report"]
MAIN_TABLES = ["datasets", *OWN] if OWN_POOLS else ["datasets", "results", "comparison", *OWN]


rule all:
    """Every table and figure of the thesis, the verdicts and the report."""
    default_target: True
    input:
        outputs(*ALL),
        PLAN.scores(),
        rules.kernels.output,
    message:
        "Done"


rule tables:
    """Tables 1 and 4-9, the CD diagrams and the comparison with the thesis."""
    input:
        outputs(*MAIN_TABLES),
        PLAN.scores(),
        rules.kernels.output,
    message:
        "Done"


if "paper" not in PLAN.experiments:  # an experiment of that name is the target itself

    rule paper:
        """A user's own paper, without the thesis's experiments."""
        input:
            own_papers,
            rules.kernels.output,
        message:
            "Done"


rule questions:
    """The thesis's open questions and the leaderboard."""
    input:
        outputs(*QUESTIONS),
    message:
        "Done"


rule shift:
    """The study of domain shift, on the tables and images in shift.datasets."""
    input:
        outputs(*SHIFT),
    message:
        "Done"


# Each experiment and report is a target: its tables and figures, or else its per-split scores.
for name in [*PLAN.config["experiments"], "savings_shrunk", "shrink", "report", "extended_report"]:

    rule:
        name:
            name
        input:
            outputs(name) if name in ANALYSES else PLAN.scores(name),
        message:
            "Done"
