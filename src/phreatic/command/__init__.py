"""What the `phreatic` command does."""
