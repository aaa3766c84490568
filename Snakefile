include: "workflow/rules/common.smk"
include: "workflow/rules/stages.smk"
include: "workflow/rules/analyses.smk"
include: "workflow/rules/targets.smk"


rule all:
    """Every table and figure of the thesis, the verdicts and the report."""
    default_target: True
    input:
        list(OUTPUTS.values()),


rule tables:
    """Tables 1 and 4-9, the CD diagrams and the comparison with the thesis."""
    input:
        [OUTPUTS[name] for name in ("datasets", "results", "comparison")],
