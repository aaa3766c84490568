# The default scheduler spends more time than the jobs once there are thousands.
scheduler: greedy
# A reason can list a hundred files. Pass `--quiet host` to see them.
quiet: [host, reason]
# Resume after a kill. The Snakefile takes a lock of its own, which dies with its process.
rerun-incomplete: true
nolock: true
