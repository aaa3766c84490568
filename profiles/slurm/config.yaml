# snakemake --workflow-profile profiles/slurm
executor: slurm
jobs: 100
cores: 100
latency-wait: 60
scheduler: greedy
rerun-incomplete: true
nolock: true
# These match only what is out of date; see workflow/rules/freshness.smk.
forcerun: [stamp, repair_pools, repair_selections]

# Every job uses one thread. Memory (MB) is about twice the peak measured in the full study, and
# time (minutes) at least five times the longest job, which leaves room to compile the kernels.
default-resources:
  mem_mb: 800
  runtime: 10
set-resources:
  pools: {mem_mb: 500, runtime: 15}
  selections: {mem_mb: 600, runtime: 10}
  repair_pools: {mem_mb: 500, runtime: 15}
  shift_pools: {runtime: 15}
  # For config/pacs.yaml. Fine-tuning all layers needs a GPU, and more of both.
  image_pixels: {mem_mb: 4000}
  image_resnet: {mem_mb: 2000}
  image_features: {mem_mb: 5000, runtime: 30}
  image_probes: {mem_mb: 4000}
  image_members: {mem_mb: 5000, runtime: 20}
  image_scores: {mem_mb: 8000, runtime: 20}
  # On a cluster, being alone on the machine has to be asked for.
  time_timing: {slurm_extra: "'--exclusive'"}
  time_leaderboard_timing: {slurm_extra: "'--exclusive'"}
set-threads:
  time_timing: 1
  time_leaderboard_timing: 1
