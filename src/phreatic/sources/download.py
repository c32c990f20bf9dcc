"""Bringing GRACE and GLDAS into the cache."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from urllib.parse import urljoin

import requests

from phreatic.sources.cache import Wanted, cache_folder, fetch_all
from phreatic.sources.catalogue import CSR_LAND_MASK, PRODUCTS
from phreatic.sources.credentials import REMEDIES, require_credentials
from phreatic.sources.transfer import current_edition, transfer


def download_product(
    source: str,
    cache: str | None = None,
    period: Sequence[str] | None = None,
    url: str | None = None,
    connections: int = 4,
    timeout_s: float = 60,
) -> list[dict[str, str]]:
    """The current files of a mascon or GLDAS product, as `fetch_all` lists them."""
    require_credentials([source])
    if PRODUCTS[source].login:
        wanted = _behind_login(source, period, timeout_s)
    else:
        wanted = _public(source, url or PRODUCTS[source].url, timeout_s)
    return fetch_all(cache_folder(cache, source), wanted, connections)


def _public(source: str, url: str, timeout_s: float) -> list[Wanted]:
    remedy = f"The file may have been renamed: look up its address and put it in downloads.urls.{source}."
    files = {url: "lwe_thickness"} | ({urljoin(url, CSR_LAND_MASK): "LO_val"} if source == "csr" else {})
    with requests.Session() as session:
        return [
            _file(address, requests.Session, timeout_s, remedy)._replace(
                variables=[variable], edition=current_edition(session, address, timeout_s, remedy)
            )
            for address, variable in files.items()
        ]


def _behind_login(source: str, period: Sequence[str] | None, timeout_s: float) -> list[Wanted]:
    from phreatic.sources import earthdata  # slow to import, and the public products do without

    # The client's own download has no timeout or resuming, and keeps whatever arrives.
    remedy = f"Most likely the Earthdata login was not accepted. {REMEDIES['earthdata']}"
    file = partial(_file, new_session=earthdata.log_in().get_session, timeout_s=timeout_s, remedy=remedy)
    if source == "jpl":
        return [
            file(earthdata.newest_granule(PRODUCTS[source], timeout_s))._replace(variables=["lwe_thickness"])
        ]
    granules = earthdata.monthly_granules(PRODUCTS[source], period, timeout_s)
    return [file(url)._replace(variables=["SWE_inst"], months=[month]) for month, url in granules.items()]


def _file(url: str, new_session: Callable[[], requests.Session], timeout_s: float, remedy: str) -> Wanted:
    def download(path: Path) -> None:
        with new_session() as session:  # threads cannot share one
            transfer(session, url, timeout_s, remedy, path)

    return Wanted(url.rpartition("/")[2], download)
