"""Weekly heads on a well network. `chain` runs the numbered steps, and gives the model in `fitted`.

`inputs` holds what the models see, `models` the default ones, and `networks` the Jinan paper's.
"""
