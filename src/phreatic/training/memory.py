"""Limits on a batch of models. The rules size their requests by them, so this file imports no torch."""

MAX_BATCH = 512  # also bounds the work that a stopped run loses
MAX_CPU_BATCH = 96  # so that a small region still has batches for every core
CPU_BATCH_BYTES = 250e6  # enough to hide Python's time for each step; a larger batch trains no faster
GPU_MEMORY_SHARE = 0.5
HOST_BATCH_BYTES = 1e9  # a GPU's batch of weights is drawn on the host, and returns there to be saved
