# k chosen on held-out rows, against fixed rates and the best k in hindsight.
experiments:
  choose_k:
    datasets: [australian, breast, diabetes, ecoli, glass, heart, liver, tic-tac-toe, twonorm, votes]
    repeats: 2
    one_vote: true
    methods: [greedy]
    arms:
      - {name: fixed, ks: odd}
      - {name: auto, ks: auto, holdout: 0.2}
