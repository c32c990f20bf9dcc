"""Bringing GRACE and GLDAS into the cache."""

import hashlib
import logging
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

import multiurl
import requests
from tqdm import tqdm

from phreatic.sources.cache import Wanted, cache_folder, fetch_all
from phreatic.sources.catalogue import CSR_LAND_MASK, PRODUCTS
from phreatic.sources.credentials import REMEDIES, require_credentials
from phreatic.sources.retries import TryAgain, with_retries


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
    logging.getLogger("multiurl").setLevel(logging.CRITICAL)  # it logs the replies of servers that refuse
    if PRODUCTS[source].login:
        wanted = _behind_login(source, period, timeout_s)
    else:
        url = url or PRODUCTS[source].url
        wanted = [_public(source, url, "lwe_thickness", timeout_s)]
        if source == "csr":
            wanted.append(_public(source, urljoin(url, CSR_LAND_MASK), "LO_val", timeout_s))
    return fetch_all(cache_folder(cache, source), wanted, connections)


def _public(source: str, url: str, variable: str, timeout_s: float) -> Wanted:
    """CSR publishes each release under the same name. Each gets a folder, so former studies keep theirs."""
    remedy = f"The file may have been renamed: look up its address and put it in downloads.urls.{source}."
    plain = {"Accept-Encoding": "identity"}  # a compressed reply cannot be resumed by its byte count

    def ask() -> dict[str, str]:
        with requests.get(url, headers=plain, stream=True, timeout=timeout_s) as reply:
            reply.raise_for_status()
            return dict(reply.headers.lower_items())

    headers = with_retries(ask, f"Asking for {url}", remedy)
    tag = headers.get("etag", "")
    release = tag if tag.startswith('"') else headers.get("last-modified", "")
    folder = hashlib.sha256(f"{release} {headers.get('content-length')}".encode()).hexdigest()[:8]
    download = partial(
        _transfer,
        requests.Session,
        url,
        timeout=timeout_s,
        fake_headers=headers,
        resume_transfers=bool(release),
        # A server whose file has changed meanwhile then sends all of it, so two releases are never spliced.
        http_headers=plain | ({"If-Range": release} if release else {}),
    )
    return Wanted(f"{folder}/{_name(url)}", download, remedy, [variable])


def _behind_login(source: str, period: Sequence[str] | None, timeout_s: float) -> list[Wanted]:
    from phreatic.sources import earthdata  # slow to import, and the public products do without

    remedy = f"Most likely the Earthdata login was not accepted. {REMEDIES['earthdata']}"
    new_session = earthdata.log_in().get_session

    def granule(url: str, variable: str, *months: str) -> Wanted:
        # earthaccess's own download has no timeout, and keeps whatever arrives.
        bar = partial(tqdm, disable=True)
        download = partial(_transfer, new_session, url, timeout=timeout_s, fake_headers={}, progress_bar=bar)
        return Wanted(_name(url), download, remedy, [variable], months)

    if source == "jpl":
        return [granule(earthdata.newest_granule(PRODUCTS[source], timeout_s), "lwe_thickness")]
    granules = earthdata.monthly_granules(PRODUCTS[source], period, timeout_s)
    return [granule(url, "SWE_inst", month) for month, url in granules.items()]


def _name(url: str) -> str:
    return url.rpartition("/")[2]


def _transfer(new_session: Callable[[], requests.Session], url: str, path: Path, **options: Any) -> None:
    """One attempt. Giving multiurl `fake_headers` spares the server a request for the real ones."""
    try:
        with new_session() as session:  # threads cannot share one
            multiurl.download(url, str(path), session=session, maximum_retries=1, chunk_size=2**16, **options)
    except AssertionError:  # multiurl's way to say that the sizes disagree
        path.unlink(missing_ok=True)
        raise TryAgain("its size is not the one that the server stated") from None
    finally:
        if path.exists() and not path.stat().st_size:
            path.unlink()
