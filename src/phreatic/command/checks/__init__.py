"""The steps of `phreatic check`, a file for each topic."""
