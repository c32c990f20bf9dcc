"""Every file that a study reads."""

from phreatic.config.study import Study


def weather_files(study: Study) -> list[str]:
    """The weather's tables and rasters, which may be the land model's."""
    if not study.weather:
        return []
    land = study.land.files[study.land.source[0]] if study.land and study.weather.source == "land" else []
    return land + study.weather.files


def study_inputs(study: Study) -> list[tuple[str, str, str]]:
    """Each input's role, source and path. A cached download's path is its manifest's."""
    groups: list[tuple[str, str, list | None]] = []
    if region := study.region:
        groups.append(("region", "demo" if study.synthetic else "file", [region.outline, region.zones]))
    for role, product in (("grace", study.grace), ("land", study.land)):
        groups += [(role, source, files) for source, files in (product.files if product else {}).items()]
    groups += [(name, "file", [path]) for name, path in study.storage.stores.items()]
    if wells := study.wells:
        groups += [("wells", wells.source, wells.sites), ("wells", wells.source, wells.levels)]
    if weather := study.weather:
        groups.append(("weather", weather.source, weather.files))
        groups.append(("weather", "file", weather.stations))
    if study.simulate:
        groups.append(("projections", "file", study.simulate.projections))
    if study.water_table:
        groups.append(("terrain", "file", [study.water_table.terrain]))
    return [(role, source, path) for role, source, paths in groups for path in paths or [] if path]
