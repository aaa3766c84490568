"""Redo what is out of date in ways that Snakemake cannot see.

It does not rebuild a missing or outdated file while the results made from it exist. So the profile
forces these rules, and they match only the files that planning found to be in need.
"""

BROKEN = one_of(batch.key for batch in PLAN.batches.broken())


rule stamp:
    """Record the key that a result with a fixed name is about to be made for."""
    output:
        f"{PLAN.stamps.folder}/{{name}}",
    params:
        key=lambda wildcards: PLAN.stamps.stale[wildcards.name],
    wildcard_constraints:
        name=one_of(PLAN.stamps.stale),
    message:
        "{wildcards.name} is due"
    localrule: True
    shell:
        "printf %s {params.key:q} > {output:q}"


use rule pools as repair_pools with:
    wildcard_constraints:
        key=BROKEN,


use rule selections as repair_selections with:
    wildcard_constraints:
        key=BROKEN,


ruleorder: repair_pools > pools
ruleorder: repair_selections > selections
