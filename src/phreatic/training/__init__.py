"""The batched training engine. Only `chunks` needs more than torch and numpy."""
