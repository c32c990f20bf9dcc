executor: slurm
jobs: 50
local-cores: 2
latency-wait: 60
slurm-init-seconds-before-status-checks: 15
# Training asks for more time at its second attempt, and resumes from its finished chunks.
retries: 1

show-failed-logs: true

# Name your site's account and partitions, if its defaults will not do.
# default-resources: {slurm_account: my-project, slurm_partition: standard}

# Short steps that follow one another share a job.
groups:
  - read_grace=storage
  - read_land=storage
  - derive_storage=storage
  - score_gap_filling=storage
  - estimate_storage_trends=storage
  - draw_storage=storage
  - read_wells=wells
  - average_months=wells
  - average_weeks=wells
  - read_weather=weather
  - prepare_forecast=weather
  - prepare_training=targets
  - list_months=targets
  - interpolate_wells=targets
  - record_provenance=summary
  - tabulate_readings=summary
  - measure_trends=summary
  - measure_trends_beside_levels=summary
  - fit_baselines=summary
  - fit_pooled=summary
  - select_model=summary
  - publish_levels=summary
  - estimate_level_trends=summary
  - score_as_paper=summary
  - select_forecast=summary
  - draw_reconstruction=summary
  - draw_models=summary
  - draw_forecast=summary
  - publish_simulation=simulation
  - draw_simulation=simulation
  - survey_water_table=summary
  - fit_water_table=summary
  - score_water_table=summary
  - publish_water_table=summary
  - export_water_table=summary
  - draw_water_table=summary
  - compare_wells_with_grace=summary
  - set_levels_on_water_table=summary
  - write_page=summary
  - export_gis=summary

# These size their requests by inputs that do not exist yet when their group is submitted.
set-resources:
  estimate_storage_trends: &short {mem_mb: 4000, runtime: 15}
  average_months: *short
  average_weeks: *short
  prepare_forecast: *short
  interpolate_wells: *short
  measure_trends: *short
  measure_trends_beside_levels: *short
  select_model: *short
  publish_levels: *short
  estimate_level_trends: *short
  score_as_paper: *short
  draw_reconstruction: *short
  draw_models: *short
  draw_forecast: *short
  write_page: *short
