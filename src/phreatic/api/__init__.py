"""The public models. Each checks its settings as the config does, and runs its job in memory."""
