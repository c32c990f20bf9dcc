# The method of "Enhancing groundwater level prediction with a hybrid deep learning model in Jinan City,
# China". Lay it over a study's own config, which gives the wells, the weather and the test period:
#   snakemake forecast --directory STUDY --configfile config/papers/jinan.yaml --cores 2
# The search trains STGPM with 36 settings and each baseline with 72, for one horizon.
forecast:
  horizon: 1
  models: [stgpm, gru, lstm]
  max_missing_share: 0.3
  max_gap_weeks: 4
  imputation: stl
  unseen_wells: 2
  validation_share: 0.2
  ablations: true
  network:
    learning_rate: [0.0001, 0.001, 0.01]
    batch_size: [16, 32, 64, 128]
    sampled_neighbours: [1, 3, 5]
    aggregator: pool
    baseline_layers: [1, 2]
    baseline_hidden: [32, 64, 128]
    epochs: 100
    patience: 10
    samples_per_epoch: 1000000
