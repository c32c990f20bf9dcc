"""Maps of head and depth to water, and storage, from wells alone. `chain` runs the steps in order."""
