"""Snow, soil, aquifer, evaporation and drought: the physics, which knows nothing of wells or fitting."""
