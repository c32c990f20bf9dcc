"""The Jinan paper's filter of wells with many or long gaps."""

import numpy as np


def reasons_to_set_aside(
    read: np.ndarray, max_missing_share: float | None, max_gap_weeks: int | None
) -> np.ndarray:
    """Why each well fails, or "" where it passes. `read` (week, well) covers the weeks before the test."""
    reason = np.full(read.shape[1], "", dtype=object)
    if max_gap_weeks is not None:
        week = np.arange(len(read))[:, None]
        longest = (week - np.maximum.accumulate(np.where(read, week, -1))).max(axis=0)
        reason[longest > max_gap_weeks] = f"a gap of over {max_gap_weeks} weeks before the test period"
    if max_missing_share is not None:
        sparse = (~read).mean(axis=0) >= max_missing_share
        reason[sparse] = f"{max_missing_share:.0%} or more of the weeks before the test period are missing"
    return reason
