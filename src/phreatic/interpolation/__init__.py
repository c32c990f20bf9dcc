"""From wells to pixels: inverse distance weighting and ordinary kriging."""
