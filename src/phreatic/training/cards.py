"""Which GPUs this build of torch can use, and a lock that gives each job one to itself."""

import fcntl
import logging
import os
import warnings
from collections.abc import Sequence
from pathlib import Path

import torch

from phreatic.errors import InputError

log = logging.getLogger(__name__)

ALLOCATION_VARIABLES = ("SLURM_JOB_GPUS", "SLURM_STEP_GPUS", "SLURM_GPUS_ON_NODE")
REMEDY = (
    "Install a build of torch that suits the card and its driver (https://pytorch.org/get-started/locally/; "
    "the one for CUDA 12.6 serves older ones), or set `device: cpu` in the config's `network` sections."
)


def usable_cards() -> list[int]:
    """The numbers of the cards that torch has code for.

    Where there are cards but none is usable, the user is told why. On a cluster that is a stop, since
    training on the CPU would hold the allocated GPU idle for hours.
    """
    with warnings.catch_warnings(record=True) as complaints:
        warnings.simplefilter("always")  # a driver that is too old is only a warning to torch
        cards = list(range(torch.cuda.device_count())) if torch.cuda.is_available() else []
    if usable := list(filter(_has_code, cards)):
        return usable
    faults = [*map(_mismatch, cards), *(str(complaint.message).rstrip(".") for complaint in complaints)]
    is_allocated = any(os.environ.get(name) for name in ALLOCATION_VARIABLES)
    if faults and is_allocated:
        raise InputError(f"This job was given a GPU that torch cannot use. {faults[0]}. {REMEDY}")
    if faults or is_allocated:
        cause = faults[0] if faults else f"This job was given a GPU, but torch {torch.__version__} finds none"
        log.warning("Training runs on the CPU, which is slower. %s. %s", cause, REMEDY)
    return []


def _has_code(card: int) -> bool:
    """Compiled code (`sm_80`) serves the later cards of its generation; PTX (`compute_80`) all later ones."""
    built = [name.partition("_") for name in torch.cuda.get_arch_list()]
    targets = [(kind, int(number.rstrip("af"))) for kind, _, number in built if kind in ("sm", "compute")]
    if not targets:  # a build for AMD's cards
        return True
    major, minor = torch.cuda.get_device_capability(card)
    return any(
        target <= 10 * major + minor and (kind == "compute" or target // 10 == major)
        for kind, target in targets
    )


def _mismatch(card: int) -> str:
    major, minor = torch.cuda.get_device_capability(card)
    return (
        f"The {torch.cuda.get_device_name(card)} has compute capability {major}.{minor}, but torch "
        f"{torch.__version__} was built for {', '.join(torch.cuda.get_arch_list())}"
    )


def claim_card(cards: Sequence[str], folder: Path) -> int | None:
    """Lock the first free card until this process ends, however it ends."""
    for index, card in enumerate(cards):
        lock = os.open(folder / f"phreatic-{os.getuid()}-{card}.lock", os.O_CREAT | os.O_WRONLY, 0o600)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(lock)
        else:
            return index
    return None
