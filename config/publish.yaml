# The published run: the full study, with all three shift benchmarks and all tables for shrinking.
shift:
  datasets: [rotated-digits, heart-hospitals, office-caltech10]
shrink:
  datasets:
    [abalone, ailerons, bank32nh, delta_elevators, first-order-theorem-proving, kr-vs-kp, mammography,
     mozilla4, page-blocks, puma32H, sick, splice, wall-robot-navigation,
     adult, bank-marketing, bike-sharing, california, cpu_act, credit-default, diamonds,
     eeg-eye-state, electricity, elevators, house_8L, jm1, kin8nm, letter, magic, pendigits, phoneme,
     pol, power-plant, satimage,
     credit-monotone, flights, fremtpl2, kropt, mq2008, news20]
  splits: 3
  models: [lightgbm, xgboost, forest]
  catboost_datasets: [elevators, jm1, power-plant]
  rivals: [retrained, rgf, imitator, tree_selection, first_rounds]
