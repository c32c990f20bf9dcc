"""Weekly heads on a well network: models, hindcasts and explanations."""
