"""The models that are fitted at the wells: the pooled space-time model, and the baselines."""
