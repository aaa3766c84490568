include: "workflow/rules/common.smk"
include: "workflow/rules/stages.smk"


rule all:
    default_target: True
    input:
        PLAN.scores(),


rule tmp:
    input:
        PLAN.scores(os.environ.get("EXP", "calibration")),
