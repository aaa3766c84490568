# The proven optimum of the whole pools, which the thesis could not reach.
experiments:
  optimum:
    repeats: 1
    methods: [exact]
