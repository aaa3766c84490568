# Every registered pruner on the stored thesis pools, and its time on one dataset.
experiments:
  leaderboard:
    datasets:  # the 19 on which no method was developed
      [audio, australian, breast, ecoli, german, glass, horse-colic, labor, new-thyroid, pendigits,
       satellite, segment, soybean, sonar, spam, tic-tac-toe, vehicle, votes, vowel]
    repeats: 2
    one_vote: true
    methods: all
    first: 101
    ks: [21]
  leaderboard_timing:
    datasets: [diabetes]
    repeats: 1
    one_vote: true
    methods: all
    first: 101
    ks: [21]
  # How the default of smooth_margin and refit was chosen, on the calibration datasets alone.
  sharpness:
    datasets: [diabetes, heart, ionosphere, liver, ringnorm, twonorm, waveform, wine]
    repeats: 2
    one_vote: true
    methods: [smooth_margin, refit]
    first: 101
    ks: [21]
    arms:
      - {name: s1, options: {smooth_margin: {sharpness: 1}, refit: {sharpness: 1}}}
      - {name: s2, options: {smooth_margin: {sharpness: 2}, refit: {sharpness: 2}}}
      - {name: s4, options: {smooth_margin: {sharpness: 4}, refit: {sharpness: 4}}}
      - {name: s8, options: {smooth_margin: {sharpness: 8}, refit: {sharpness: 8}}}
      - {name: s16, options: {smooth_margin: {sharpness: 16}, refit: {sharpness: 16}}}
