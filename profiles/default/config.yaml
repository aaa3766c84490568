# The default scheduler spends more time than the jobs once there are thousands.
scheduler: greedy
# Snakemake's default rate, over a longer span. Each finished job leaves the scheduler a timer that
# fires once per span, and at one second they take half a core.
max-jobs-per-timespan: 3000/30s
# A reason can list a hundred files. Pass `--quiet host` to see them.
quiet: [host, reason]
# Resume after a kill. The Snakefile takes a lock of its own, which dies with its process.
rerun-incomplete: true
nolock: true
# These match only what is out of date; see workflow/rules/freshness.smk.
forcerun: [stamp, repair_pools, repair_selections]
