# The default scheduler spends more time than the jobs once there are thousands.
scheduler: greedy
# Resume after a kill. The Snakefile takes a lock of its own, which dies with its process.
rerun-incomplete: true
nolock: true
