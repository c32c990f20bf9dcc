"""The Jinan paper's STGPM and its recurrent baselines. `method` joins them to the forecast's chain."""
