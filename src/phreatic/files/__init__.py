"""Reading and writing the project's own result files."""
