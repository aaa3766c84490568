# Topology-aware pruning: leave one domain out. docs/shift.md has the method and the credits.
shift:
  # The offline default. config/publish.yaml adds office-caltech10 and heart-hospitals. Images are
  # pacs, or {name: mine, path: FOLDER} for a folder laid out as domain/class/image.
  datasets: [rotated-digits]
  seeds: 10
  members: 12
  k: 6  # half, and
  weight: 1.0  # λ: both as in the authors' code, and fixed before any sweep
  ks: [2, 4, 6, 8, 10]
  weights: [0.1, 0.3, 1.0, 3.0, 10.0]
  images:  # these take `weight` and `weights` from above
    # A folder, or a name on Hugging Face with an optional @revision.
    model: facebook/dinov2-small@ed25f3a31f01632728cabb09d1542f84ab7b0056
    tuned: last_layer  # or head, last_block or all
    device: cpu  # or cuda, xpu or mps, all untested
    size: 224  # pixels a side
    single_source: true  # also train on each domain alone, and test on each of the others
    seeds: 3
    members: 10
    members_per_job: 10  # a killed run loses the jobs under way
    k: 5
    steps: 200
    batch: 32  # images from each source domain in a step
    learning_rates: [1.0e-4, 3.0e-4, 1.0e-3]  # each member draws one
    schedule: ramp  # up for a fifth of the steps and then down; or constant
    probe_steps: 5000
    probe_rate: 5.0e-5
    fisher_images: 384  # of the target

# A folder with the subfolders office-caltech10, heart-hospitals and pacs, used in place of downloading.
shift_mirror: null
shift_sources:
  rotated-digits: {}
  pacs:
    url: https://codeload.github.com/MachineLearning2020/Homework3-PACS/zip/d586a6cf3db84896fb6cc465c7bf51bdaf6d65d8
    folder: Homework3-PACS-d586a6cf3db84896fb6cc465c7bf51bdaf6d65d8/PACS
    domains: [art_painting, cartoon, photo, sketch]
    fingerprint: 78ac668ca4f23f06b3806fb9475cd3715ff1a440653fb43b726361b806048507
  office-caltech10:
    url: https://raw.githubusercontent.com/jtahmores/MDA/149f9250d8b17142775c886f7943f273a6123440/data/
    files:
      amazon: [amazon_SURF_L10.mat, df32548b994e18d364c99e1f317e1fae100597259f0423a41b90f4f68187bb1f]
      caltech: [Caltech10_SURF_L10.mat, 4f9334c8ced489d5054de97a5fd51a61f017f3bcd1f38c9a85c6d78cb9d7bda5]
      dslr: [dslr_SURF_L10.mat, 44d673c68e1d07b837893aa74dba3b986e4a6cc3fd66f0dd357683bdef059216]
      webcam: [webcam_SURF_L10.mat, a6a9c78b4b7181dfbb58bcfd351d4ebd737f171c31247b8884948aa156d3f700]
  heart-hospitals:
    url: https://archive.ics.uci.edu/ml/machine-learning-databases/heart-disease/
    files:
      cleveland: [processed.cleveland.data, a74b7efa387bc9d108d7d0115d831fe9b414b29ae7124f331b622b4efa0427c8]
      hungarian: [processed.hungarian.data, d1ad108f785768cd3d7e82dc522e6f5a61eea93cccfb3a46ee8076f73fc3d796]
      switzerland: [processed.switzerland.data, 834a405ccf5b66ab4056bb77794adc8df0b7125186454c0a1d002d33c6c3b314]
      va: [processed.va.data, e7c93d8d0d2acdadfa4c5e8de768e2191e7f618b952e29623f1f0d5949ff6b8f]
    copies:  # of the same bytes, used if that address fails
      cleveland: https://raw.githubusercontent.com/potatochip/meatball_stats/76d3fce7a61884ac5b67b4c8c933b701d8a0240c/processed.cleveland.data
      hungarian: https://raw.githubusercontent.com/hiteshwarsingh1/HeartDisease-Prediction/3d96fa2b6014d37c77ee2ee3a6357c5bd4233b6f/processed.hungarian.data
      switzerland: https://raw.githubusercontent.com/hiteshwarsingh1/HeartDisease-Prediction/3d96fa2b6014d37c77ee2ee3a6357c5bd4233b6f/processed.switzerland.data
      va: https://raw.githubusercontent.com/hiteshwarsingh1/HeartDisease-Prediction/3d96fa2b6014d37c77ee2ee3a6357c5bd4233b6f/processed.va.data
