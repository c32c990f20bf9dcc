"""The batched training engine. All but `chunks` need only torch and numpy."""
