"""Monthly levels on a grid. `chain` runs the numbered steps, and `fitted` is the model that they give."""
