"""One Gaussian process of monthly levels over wells and years, which the maps and their trends rest on."""
