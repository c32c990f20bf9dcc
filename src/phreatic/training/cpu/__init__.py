"""The layers of the networks as loops that numba compiles for the processor at hand."""
