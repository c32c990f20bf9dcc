"""Whether the logins that downloads need are set up. Nothing here uses the network or shows a secret."""

import netrc
import os
from collections.abc import Iterable
from pathlib import Path

from phreatic.errors import InputError
from phreatic.sources.catalogue import PRODUCTS

EARTHDATA_HOST = "urs.earthdata.nasa.gov"
REMEDIES = {
    "earthdata": f"Get a free Earthdata login at https://{EARTHDATA_HOST} and approve the application "
    "'NASA GESDISC DATA ARCHIVE' there. Then set EARTHDATA_TOKEN, or EARTHDATA_USERNAME and "
    f"EARTHDATA_PASSWORD, or put 'machine {EARTHDATA_HOST} login ... password ...' in ~/.netrc.",
    "cds": "Get a free account at https://cds.climate.copernicus.eu and accept ERA5-Land's licence there. "
    "Then set CDSAPI_URL and CDSAPI_KEY, or put the lines 'url: ...' and 'key: ...' in ~/.cdsapirc.",
}


def require_credentials(sources: Iterable[str]) -> None:
    """Raise one error that covers every login that `sources` need and the user lacks."""
    sources = list(dict.fromkeys(sources))
    problems = []
    for login, is_set_up in {"earthdata": _has_earthdata_login, "cds": _has_cds_key}.items():
        needing = [source for source in sources if PRODUCTS[source].login == login]
        if needing and not is_set_up():
            problems.append(f"No credentials were found for {', '.join(needing)}. {REMEDIES[login]}")
    if problems:
        raise InputError("\n".join(problems))


def earthdata_in_environment() -> bool:
    get = os.environ.get
    return bool(get("EARTHDATA_TOKEN") or (get("EARTHDATA_USERNAME") and get("EARTHDATA_PASSWORD")))


def _has_earthdata_login() -> bool:
    if earthdata_in_environment():
        return True
    try:
        hosts = netrc.netrc(os.environ.get("NETRC") or Path.home() / ".netrc").hosts
    except (OSError, netrc.NetrcParseError):  # the latter would quote the line, password and all
        return False
    login, _, password = hosts.get(EARTHDATA_HOST, ("", "", ""))
    return bool(login and password)


def _has_cds_key() -> bool:
    file = Path(os.environ.get("CDSAPI_RC", Path.home() / ".cdsapirc"))
    lines = file.read_text().splitlines() if file.is_file() else []
    return all(
        os.environ.get(f"CDSAPI_{key.upper()}") or any(line.strip().startswith(f"{key}:") for line in lines)
        for key in ("url", "key")
    )
