# The default scheduler spends more time than the jobs once there are thousands.
scheduler: greedy
# Snakemake's default rate. Each finished job leaves it a timer that fires once per timespan, so a
# longer one costs less processor time, but the run ends only after the last.
max-jobs-per-timespan: 200/2s
# A reason can list a hundred files. Pass `--quiet host` to see them.
quiet: [host, reason]
# Resume after a kill. The Snakefile takes a lock of its own, which dies with its process.
rerun-incomplete: true
nolock: true
# These match only what is out of date; see workflow/rules/freshness.smk.
forcerun: [stamp, repair_pools, repair_selections]
