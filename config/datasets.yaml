# Where each dataset comes from, and the fingerprint of a correct load.
# All real data is from the UCI Machine Learning Repository; the credit belongs to its donors.
# Column names match in any letter case, with spaces or underscores.
sources:
  ringnorm: {generator: true}
  twonorm: {generator: true}
  waveform: {generator: true}
  audio:
    openml: 7
    target: class
    fingerprint:
      {rows: 226, features: 69, nominal: 69, missing_cells: 317, numeric_sum: 0.0,
       class_counts: [57, 48, 22, 22, 20, 9, 8, 6, 4, 4, 4, 3, 2, 2, 2, 2, 2, 2, 2, 1, 1, 1, 1, 1]}
  australian:
    openml: 40981
    target: [class, A15]  # the second is its name on OpenML
    fingerprint:
      {rows: 690, features: 14, nominal: 8, missing_cells: 0, numeric_sum: 857911.73,
       class_counts: [383, 307]}
  breast:
    openml: 15
    target: Class
    fingerprint:
      {rows: 699, features: 9, nominal: 0, missing_cells: 16, numeric_sum: 19670.0,
       class_counts: [458, 241]}
  diabetes:
    openml: 37
    target: class
    fingerprint:
      {rows: 768, features: 8, nominal: 0, missing_cells: 0, numeric_sum: 276392.701,
       class_counts: [500, 268]}
  ecoli:
    openml: 39
    target: class
    fingerprint:
      {rows: 336, features: 7, nominal: 0, missing_cells: 0, numeric_sum: 1174.98,
       class_counts: [143, 77, 52, 35, 20, 5, 2, 2]}
  german:
    openml: 31
    target: class
    fingerprint:
      {rows: 1000, features: 20, nominal: 13, missing_cells: 0, numeric_sum: 3336087.0,
       class_counts: [700, 300]}
  glass:
    openml: 41
    target: Type
    fingerprint:
      {rows: 214, features: 9, nominal: 0, missing_cells: 0, numeric_sum: 21698.03,
       class_counts: [76, 70, 29, 17, 13, 9]}
  heart:
    openml: 53
    target: class
    fingerprint:
      {rows: 270, features: 13, nominal: 0, missing_cells: 0, numeric_sum: 161586.5,
       class_counts: [150, 120]}
  horse-colic:
    openml: 27
    target: surgical_lesion
    drop: [outcome]  # known only after the treatment; Table 1 has 21 features
    fingerprint:
      {rows: 368, features: 21, nominal: 14, missing_cells: 1925, numeric_sum: 68563.7,
       class_counts: [232, 136]}
  ionosphere:
    openml: 59
    target: class
    fingerprint:
      {rows: 351, features: 34, nominal: 0, missing_cells: 0, numeric_sum: 2956.016,
       class_counts: [225, 126]}
  labor:
    openml: 4
    target: class
    fingerprint:
      {rows: 57, features: 16, nominal: 8, missing_cells: 326, numeric_sum: 3321.4,
       class_counts: [37, 20]}
  liver:
    openml: 8
    target: selector
    fingerprint:
      {rows: 345, features: 6, nominal: 0, missing_cells: 0, numeric_sum: 88602.0,
       class_counts: [200, 145]}
  new-thyroid:
    openml: 40682
    target: Class
    fingerprint:
      {rows: 215, features: 5, nominal: 0, missing_cells: 0, numeric_sum: 27633.8,
       class_counts: [150, 35, 30]}
  pendigits:
    openml: 32
    target: class
    fingerprint:
      {rows: 10992, features: 16, nominal: 0, missing_cells: 0, numeric_sum: 8918653.0,
       class_counts: [1144, 1144, 1143, 1143, 1142, 1056, 1055, 1055, 1055, 1055]}
  satellite:
    openml: 294
    target: class
    fingerprint:
      {rows: 6435, features: 36, nominal: 0, missing_cells: 0, numeric_sum: 19337086.0,
       class_counts: [1533, 1508, 1358, 707, 703, 626]}
  segment:
    openml: 36
    target: class
    fingerprint:
      {rows: 2310, features: 19, nominal: 0, missing_cells: 0, numeric_sum: 1081148.696,
       class_counts: [330, 330, 330, 330, 330, 330, 330]}
  sonar:
    openml: 40
    target: Class
    fingerprint:
      {rows: 208, features: 60, nominal: 0, missing_cells: 0, numeric_sum: 3510.89,
       class_counts: [111, 97]}
  soybean:
    openml: 42
    target: class
    fingerprint:
      {rows: 683, features: 35, nominal: 35, missing_cells: 2337, numeric_sum: 0.0,
       class_counts: [92, 91, 91, 88, 44, 44, 20, 20, 20, 20, 20, 20, 20, 20, 20, 16, 15, 14, 8]}
  spam:
    openml: 44
    target: class
    fingerprint:
      {rows: 4601, features: 57, nominal: 0, missing_cells: 0, numeric_sum: 1613082.538,
       class_counts: [2788, 1813]}
  tic-tac-toe:
    openml: 50
    target: Class
    fingerprint:
      {rows: 958, features: 9, nominal: 9, missing_cells: 0, numeric_sum: 0.0,
       class_counts: [626, 332]}
  vehicle:
    openml: 54
    target: Class
    fingerprint:
      {rows: 846, features: 18, nominal: 0, missing_cells: 0, numeric_sum: 1791345.0,
       class_counts: [218, 217, 212, 199]}
  votes:
    openml: 56
    target: Class
    fingerprint:
      {rows: 435, features: 16, nominal: 16, missing_cells: 392, numeric_sum: 0.0,
       class_counts: [267, 168]}
  vowel:
    openml: 307
    target: Class
    drop: [Train or Test, Speaker Number, Sex]
    fingerprint:
      {rows: 990, features: 10, nominal: 0, missing_cells: 0, numeric_sum: -1021.486,
       class_counts: [90, 90, 90, 90, 90, 90, 90, 90, 90, 90, 90]}
  wine:
    openml: 187
    target: class
    bundled: true  # scikit-learn ships the same data
    fingerprint:
      {rows: 178, features: 13, nominal: 0, missing_cells: 0, numeric_sum: 159975.296,
       class_counts: [71, 59, 48]}
