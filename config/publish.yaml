# The published run: the full study, with all three shift benchmarks and all tables for shrinking.
shift:
  datasets: [rotated-digits, heart-hospitals, office-caltech10]
shrink:
  datasets:
    [adult, bank-marketing, bike-sharing, california, cpu_act, credit-default, diamonds,
     eeg-eye-state, electricity, elevators, house_8L, jm1, kin8nm, letter, magic, pendigits, phoneme,
     pol, power-plant, satimage]
  models: [lightgbm, xgboost, forest]
  catboost_datasets: [elevators, jm1, power-plant]
  splits: 3
