# The demo study: a small SYNTHETIC basin with a known water table.
# To study a real one, copy this file and swap each `source: demo` for the lines commented beside it.
# Paths are relative to the study's folder. Every key is described in docs/config.md.

name: Demo basin                  # titles the page and the figures; by default the folder's name

# The basin. The demo brings its own outline and three zones.
# region:
#   outline: data/basin.geojson   # any format that geopandas reads; or bounds: [west, south, east, north]
#   zones: data/reaches.geojson   # optional: scores and series are also given for each zone

# Total water storage, and the soil, snow and canopy water that is subtracted from it.
grace: {source: demo}             # {source: csr}, jpl or gsfc; or {source: file, path: data/grace.nc}
land: {source: demo}              # {source: noah}, vic or clsm; or {source: file, path: data/gldas.nc}

wells:
  source: demo
  # sites: data/wells.csv         # well_id, lon, lat; optional elevation and aquifer
  # levels: data/levels.csv       # well_id, date, level
  # measure: depth                # depth or head
  # unit: m                       # m, cm or ft

# Forecasts and simulations use this.
weather:
  source: demo                    # source: file, with path: data/weather.csv
  predictors: [pumping]           # optional: further columns, such as pumping or river stage

# Monthly levels on the grid. Leave the section out to skip the job.
reconstruct:
  training: [2018-10, 2023-10]    # months with readings to learn from, both ends included
  retrieval: [2003-04, 2018-09]   # months to estimate
  interpolation: [kriging, idw]
  # Without the next two keys only the pooled model runs, which is quick and often the best.
  models: [pooled, transformer, transformer_kfea, dsff_transformer, dsff_transformer_kfea, lstm]
  # Tiny, to keep the demo short. The default is {dim: 128, layers: 4, heads: 4, epochs: 200, patience: 75}.
  network: {dim: 16, layers: 2, heads: 2, epochs: 20, patience: 10, learning_rate: 0.01}

# Weekly forecasts at the wells. Leave the section out to skip the job.
forecast:
  test: [2022-11-01, 2023-10-31]  # hindcast period; nothing is fitted on it
  horizon: 12                     # weeks
  # Without the next four keys only the first three models run, which is quick and often the best.
  models: [ridge, shrunk_ridge, trees, stgpm, gru, lstm]
  network: {hidden: 16, epochs: 4, samples_per_epoch: 2048}   # tiny, to keep the demo short
  ablations: true                 # also train STGPM without each of its modules
  unseen_wells: 2                 # kept out of training, and scored apart

# Daily heads from weather and pumping, droughts and a seasonal outlook. `simulate: {}` is enough.
simulate:
  scenarios:
    dry: {precipitation: 0.8, warming_c: 2}
    less_pumping: {pumping: 0.5, from: 2015-01-01}

# Maps of head, and storage from the wells. Leave the section out to skip the job.
water_table:
  months: [2019-04, 2023-04]      # by default one a year
  specific_yield: [0.08, 0.12]    # optional: a number, a range, or a column of the sites
  # terrain: data/dem.tif         # optional: also maps depth to water

seed: 0
