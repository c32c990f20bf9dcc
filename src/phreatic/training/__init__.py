"""The batched training engine. Imports only torch and numpy."""
