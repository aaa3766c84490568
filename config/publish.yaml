# The published run: the full study, with all three shift benchmarks.
shift:
  datasets: [rotated-digits, heart-hospitals, office-caltech10]
