"""Limits on a batch of models. The rules size their requests by them, so this file imports no torch."""

MAX_BATCH = 512  # also bounds the work that a stopped run loses
CPU_BATCH_BYTES = 150e6  # a larger batch no longer fits the processor's cache, and trains more slowly
GPU_MEMORY_SHARE = 0.5
HOST_BATCH_BYTES = 1e9  # a GPU's batch of weights is drawn on the host, and returns there to be saved
