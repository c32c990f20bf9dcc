"""The batched training engine. Only `chunks` and `cpu` need more than torch and numpy."""
