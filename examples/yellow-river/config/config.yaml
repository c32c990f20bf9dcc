# The Yellow River basin, on the paper's products and periods. README.md lists what to put in data/.

region:
  outline: data/basin.geojson
  # zones: data/reaches.geojson  # the upper, middle and lower reaches, for scores by zone

grace: {source: jpl}
land: {source: noah}

wells:
  sites: data/wells.csv    # well_id, lon, lat, and optionally elevation and aquifer
  levels: data/levels.csv  # well_id, date, level
  # Say what your levels are. There is no default, since a wrong guess flips every result.
  # measure: depth  # below ground, or head
  # unit: m

reconstruct:
  training: [2018-10, 2023-10]
  retrieval: [2003-04, 2018-09]
