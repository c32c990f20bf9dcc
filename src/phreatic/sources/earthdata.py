"""NASA's catalogue and login, through earthaccess."""

import logging
import os
import re
from collections.abc import Sequence
from datetime import date
from functools import partial
from typing import Any

import earthaccess
import numpy as np
import requests

from phreatic.errors import InputError
from phreatic.sources.catalogue import Product
from phreatic.sources.credentials import REMEDIES, earthdata_in_environment
from phreatic.sources.retries import PASSING_STATUSES, with_retries

FIRST_GRACE_MONTH = "2002-04"


class _Login(earthaccess.Auth):
    """earthaccess takes any error of the login server for a wrong password. This tells an outage apart."""

    def get_session(self) -> requests.Session:
        session = super().get_session()
        session.hooks["response"].append(_raise_if_unavailable)
        return session


def _raise_if_unavailable(reply: requests.Response, **_: Any) -> None:
    if reply.status_code in PASSING_STATUSES:
        reply.raise_for_status()


def log_in() -> earthaccess.Auth:
    """Never prompts. `Auth` is used directly, as `earthaccess.login` also probes for a cloud machine."""
    logging.getLogger("earthaccess").setLevel(logging.CRITICAL)  # it logs the login server's replies
    if not os.environ.get("EARTHDATA_TOKEN"):
        os.environ.pop("EARTHDATA_TOKEN", None)  # even an empty token would win over a password
    strategy = "environment" if earthdata_in_environment() else "netrc"
    try:
        return with_retries(
            lambda: _Login().login(strategy=strategy), "The Earthdata login", REMEDIES["earthdata"]
        )
    except (earthaccess.exceptions.LoginAttemptFailure, earthaccess.exceptions.LoginStrategyUnavailable):
        raise InputError(f"The Earthdata login ({strategy}) was refused. {REMEDIES['earthdata']}") from None


def newest_granule(product: Product, timeout_s: float) -> str:
    """The address of a product that is one file, whose name ends in a later month with each release."""
    return max(_search(timeout_s, short_name=product.short_name), key=lambda url: url.rpartition("/")[2])


def monthly_granules(product: Product, period: Sequence[str] | None, timeout_s: float) -> dict[str, str]:
    """Each month's address, in order. Without a period: from GRACE's first month to the newest there is."""
    first, last = period or (FIRST_GRACE_MONTH, f"{date.today():%Y-%m}")
    # Version 2.0 has the same short name.
    query = {"short_name": product.short_name, "version": product.version}
    found = {
        "-".join(month.groups()): url
        for url in _search(timeout_s, **query, temporal=(f"{first}-01", f"{last}-28"))
        if (month := re.search(r"\.A(\d{4})(\d\d)\.021\.", url))
    }
    # The catalogue also returns the month that ends as the period begins, so go by the names.
    last = last if period else max([first, *found])
    months = np.arange(np.datetime64(first), np.datetime64(last) + 1).astype(str).tolist()
    if missing := [month for month in months if month not in found]:
        raise InputError(
            f"NASA's catalogue lacks {product.short_name} for {', '.join(missing)}. It appears three to four "
            "months late. Run again later, or set downloads.period to months that are there."
        )
    return {month: found[month] for month in months}


def _search(timeout_s: float, **query: Any) -> list[str]:
    search = earthaccess.DataGranules().parameters(**query)
    # The client sets no timeout, and its own errors drop the reply's status.
    search.session.request = partial(search.session.request, timeout=timeout_s)  # type: ignore[method-assign]
    search.session.hooks["response"].append(lambda reply, **_: reply.raise_for_status())
    granules = with_retries(search.get_all, "Searching NASA's catalogue", "Check downloads.period.")
    links = [link for granule in granules for link in granule.data_links(access="external")]
    if urls := [link for link in links if link.endswith((".nc", ".nc4"))]:
        return urls
    raise InputError(
        f"NASA's catalogue has no file for {query}. Check downloads.period. If the product has been "
        "replaced, download its successor and use source: file."
    )
