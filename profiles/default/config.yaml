# With hundreds of jobs ready, the default scheduling takes a third of a core.
scheduler: greedy
scheduler-subsample: 30
# Resume after a kill. The Snakefile takes a lock of its own, which dies with its process.
rerun-incomplete: true
nolock: true
