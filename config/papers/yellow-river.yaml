# The method of "Groundwater Level Estimation Using Improved Transformer Model: A Case Study of the
# Yellow River Basin", laid over a study's own region, files and periods:
#
#     snakemake --cores 8 --resources gpu=1 --directory STUDY --configfile config/papers/yellow-river.yaml
#
# It is for comparing with the paper: the defaults fill gaps and estimate levels better.
# docs/methods.md lists where even this overlay departs from it. On a CPU it trains for hours, and this
# tells how long before you start:
#
#     phreatic check STUDY --configfile config/papers/yellow-river.yaml

storage:
  gapfill: cubic_spline
  smoothing_km: 0

reconstruct:
  predictors: [gws]
  interpolation: [kriging, idw]
  models: [transformer, transformer_kfea, dsff_transformer, dsff_transformer_kfea, lstm]
  max_distance_km: null  # every pixel, however far from a well
  network:  # the paper's Table 1
    dim: 128
    layers: 4
    heads: 4
    kernel: 3
    ratio: 16
    epochs: 200
    patience: 75
    learning_rate:
      transformer: 0.0001
      transformer_kfea: 0.00005
      dsff_transformer: 0.0001
      dsff_transformer_kfea: 0.0001
      lstm: 0.002
    # Uncomment to repeat the search behind the paper's Table 2, instead of taking its result.
    # search:
    #   dim: [32, 64, 128]
    #   kernel: [3, 5]
    #   ratio: [8, 16, 32]
    #   learning_rate:
    #     transformer: &rates [0.0001, 0.00005, 0.00001]
    #     transformer_kfea: *rates
    #     dsff_transformer: *rates
    #     dsff_transformer_kfea: *rates
