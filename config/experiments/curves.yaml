# Figures 4 and 6: error against ensemble size, in the original order and in greedy order.
experiments:
  curves:
    datasets: [sonar]
    methods: [early_stopping, greedy]
    ks: odd
    arms:
      - {name: bagging, ensemble: bagging}
      - {name: subbagging, ensemble: subbagging}
      - {name: boosting, ensemble: boosting}
