# An overlay that keeps the demo's every kind of job, and few of each.
reconstruct:
  interpolation: [kriging]
  models: [pooled, dsff_transformer_kfea]
  network: {dim: 8, layers: 1, heads: 2, epochs: 3, patience: 3, jobs: 2}
forecast:
  models: [ridge, gru]
  ablations: false
