# snakemake --workflow-profile profiles/slurm
executor: slurm
jobs: 100
latency-wait: 60
scheduler: greedy
quiet: [host, reason]
rerun-incomplete: true
nolock: true

# Short jobs are submitted in groups. A group runs at most `cores` of its jobs at a time.
cores: 4
groups:
  - data=loading
  - splits=loading
  - pools=training
  - selections=pruning
  - scores=scoring
  - savings_runs=saving
  - shrink_runs=shrinking
group-components: [loading=30, training=20, pruning=8, scoring=40, saving=8, shrinking=2]

# Every job uses one thread. A job that runs out of time or memory is tried twice more, with more.
# The first memory (MB) is about twice the peak of the full study, and the time is in minutes.
retries: 2
default-resources:
  mem_mb: 800 * attempt
  runtime: 10 * attempt**2
set-resources:
  pools: {mem_mb: 500 * attempt}
  selections: {runtime: 20 * attempt**2}
  savings_runs: {runtime: 20 * attempt**2}
  shift_pools: {runtime: 15 * attempt**2}
  shrink_runs: {mem_mb: 6000 * attempt, runtime: 30 * attempt**2}
  # For config/pacs.yaml. Fine-tuning all layers needs a GPU: add its partition and `gpu: 1`.
  image_pixels: {mem_mb: 4000 * attempt, runtime: 30 * attempt**2}
  image_backbone: {mem_mb: 2000 * attempt}
  image_features: {mem_mb: 5000 * attempt, runtime: 60 * attempt**2}
  image_probes: {mem_mb: 4000 * attempt}
  image_members: {mem_mb: 5000 * attempt, runtime: 60 * attempt**2}
  image_scores: {mem_mb: 8000 * attempt, runtime: 60 * attempt**2}
  # On a cluster, being alone on the machine has to be asked for.
  time_timing: {slurm_extra: "'--exclusive'"}
  time_leaderboard_timing: {slurm_extra: "'--exclusive'"}
  time_bagging: {slurm_extra: "'--exclusive'"}
set-threads:
  time_bagging: 1
  time_timing: 1
  time_leaderboard_timing: 1
