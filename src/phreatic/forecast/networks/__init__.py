"""STGPM and its recurrent baselines. All but `model` and `explain` need only torch and numpy."""
