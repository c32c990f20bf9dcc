"""Which failures of a provider are worth another attempt, and what to tell the user about the others."""

import logging
from collections.abc import Callable
from typing import TypeVar
from urllib.parse import urlsplit

import requests
import tenacity

from phreatic.errors import InputError

log = logging.getLogger(__name__)

T = TypeVar("T")

PAUSES = tenacity.wait_exponential(multiplier=0.5, exp_base=4, max=600)  # 0.5 s, 2 s, 8 s, 32 s and so on
ATTEMPTS = 5
PASSING_STATUSES = (408, 429, *range(500, 600))


class TryAgain(Exception):
    """A failure that another attempt may not meet. Its text is fit for the log."""

    attempts = ATTEMPTS


def with_retries(action: Callable[[], T], what: str, remedy: str) -> T:
    """`remedy` tells the user what to do if the server refuses outright."""

    def attempt() -> T:
        try:
            return action()
        except requests.RequestException as error:
            raise _diagnosis(error, what, remedy) from None  # the error's own text can hold a signed address

    def failure(state: tenacity.RetryCallState) -> TryAgain:
        return state.outcome.exception()  # type: ignore[union-attr, return-value]

    def give_up(state: tenacity.RetryCallState) -> T:
        raise InputError(
            f"{what} failed {state.attempt_number} times ({failure(state)}). The service may be down or "
            "busy, or this machine offline. Run again later; finished files are kept."
        )

    return tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(TryAgain),
        wait=PAUSES,
        stop=lambda state: state.attempt_number >= failure(state).attempts,
        before_sleep=lambda state: log.warning(
            "%s failed (%s); trying again in %g s.", what, failure(state), state.upcoming_sleep
        ),
        retry_error_callback=give_up,
    )(attempt)


def _diagnosis(error: requests.RequestException, what: str, remedy: str) -> Exception:
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        host = urlsplit(str(error.request.url)).hostname if error.request else "the server"
        return InputError(
            f"{what} failed: the certificate of {host} could not be verified. Python may not know the "
            "authority that signed it. Set REQUESTS_CA_BUNDLE to your system's list of authorities (on "
            "Debian, /etc/ssl/certs/ca-certificates.crt), or choose another source, or fetch the files with "
            "a browser and use source: file."
        )
    if error.response is None:
        return TryAgain(type(error).__name__)
    status = error.response.status_code
    if status in PASSING_STATUSES:
        return TryAgain(f"HTTP {status}")
    return InputError(f"{what} was refused with HTTP {status}. {remedy}")
