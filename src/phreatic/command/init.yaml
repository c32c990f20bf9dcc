# A phreatic study. Paths are relative to the study's folder. After each edit, run `phreatic check`.
#
# Keep the sections that you need, and delete the others:
#   storage and its trends    region, grace, land
#   monthly level maps        those, and wells and reconstruct
#   weekly forecasts          wells, weather, forecast
#   simulated daily heads     wells, weather, simulate
#   maps of the water table   wells, water_table

# name: Central Valley            # titles the page and the figures; by default the folder's name

region:
  outline: data/basin.geojson     # any format that geopandas reads
  # bounds: [6, 46, 10.5, 48]     # in place of an outline: west, south, east, north
  # zones: data/reaches.geojson   # scores and series are also given for each zone

grace: {source: jpl}              # jpl (Earthdata login), csr or gsfc; or {source: file, path: data/grace.nc}
land: {source: noah}              # noah, vic or clsm (Earthdata login); or {source: file, path: data/gldas.nc}

wells:
  sites: data/wells.csv           # well_id, lon, lat; optional elevation and aquifer
  levels: data/levels.csv         # well_id, date, level; or a column per date or per well
  measure:                        # write depth (below ground) or head (above a datum)
  unit:                           # write m, cm, mm, ft or in
  # columns: {well_id: Station}   # our name, then your file's
  # crs: EPSG:25832               # if the coordinates are not degrees
  # aquifer: shallow              # which one to map, if the sites name several
  # date_format: "%d/%m/%Y"       # if day and month cannot be told apart

reconstruct: {}                   # learns from every reading, and estimates all months that the grids cover

# Uncomment the other jobs that you want. They need none of region, grace, land and reconstruct.
# weather: {source: file, path: data/weather.csv}   # date, and precipitation_mm, temperature_c or pet_mm
# forecast:
#   test: [2023-01-01, 2023-12-31]                  # hindcast period; nothing is fitted on it
#   horizon: 12                                     # weeks
# simulate: {}                                      # gaps, droughts, a seasonal outlook and scenarios
# water_table: {}                                   # or {terrain: data/dem.tif, specific_yield: 0.1}
