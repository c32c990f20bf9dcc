"""HTTP transfers that time out, try again, and go on where they stopped."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import requests
from tqdm import tqdm

from phreatic.errors import InputError

log = logging.getLogger(__name__)

T = TypeVar("T")

PAUSES_S = (0.5, 2, 8, 30)
BAR_FROM_BYTES = 40e6  # mascon files get a bar of their own; granules are counted


class TryAgain(Exception):
    """A failure that another attempt may not meet. Its text is fit for the log."""


def with_retries(action: Callable[[], T], what: str) -> T:
    for pause_s in (*PAUSES_S, None):
        try:
            return action()
        except TryAgain as error:
            cause = str(error)
        except requests.RequestException as error:
            cause = type(error).__name__  # its text can hold a signed address
        if pause_s is not None:
            log.warning("%s failed (%s); trying again in %g s.", what, cause, pause_s)
            time.sleep(pause_s)
    raise InputError(
        f"{what} failed {len(PAUSES_S) + 1} times ({cause}). Check the connection and run again; "
        "finished files are kept."
    )


@contextmanager
def _reply(
    session: requests.Session, url: str, timeout_s: float, remedy: str, headers: dict[str, str]
) -> Iterator[requests.Response]:
    # Compressed replies would make the byte counts useless for resuming.
    headers = {"Accept-Encoding": "identity", **headers}
    with session.get(url, headers=headers, stream=True, timeout=timeout_s) as reply:
        status = reply.status_code
        if status >= 500 or status in (408, 429):
            raise TryAgain(f"HTTP {status}")
        if status >= 400 and status != 416:
            raise InputError(f"{url} answers HTTP {status}. {remedy}")
        yield reply


def _edition(reply: requests.Response) -> str:
    tag = reply.headers.get("ETag", "")
    return tag if tag.startswith('"') else reply.headers.get("Last-Modified", "")


def current_edition(session: requests.Session, url: str, timeout_s: float, remedy: str) -> str:
    """A text that changes when the file at `url` does."""

    def ask() -> str:
        with _reply(session, url, timeout_s, remedy, {}) as reply:
            return f"{_edition(reply)} {reply.headers.get('Content-Length')}"

    return with_retries(ask, f"Asking for {url}")


def transfer(session: requests.Session, url: str, timeout_s: float, remedy: str, partial: Path) -> None:
    """One attempt to complete `partial`. `remedy` tells the user what to do if the server refuses."""
    note = partial.with_name(f"{partial.name}.edition")
    edition = note.read_text() if note.exists() and partial.exists() else ""
    # With If-Range, a server whose file has changed sends all of it, so two editions are never spliced.
    headers = {"Range": f"bytes={partial.stat().st_size}-", "If-Range": edition} if edition else {}
    with _reply(session, url, timeout_s, remedy, headers) as reply:
        if reply.status_code == 416:
            partial.unlink(missing_ok=True)
            raise TryAgain("the unfinished copy does not fit the server's file")
        size = int(reply.headers.get("Content-Length", 0))
        with (
            partial.open("ab" if reply.status_code == 206 else "wb") as file,
            tqdm(
                desc=url.rpartition("/")[2],
                total=size,
                unit="B",
                unit_scale=True,
                disable=size < BAR_FROM_BYTES,
            ) as bar,
        ):
            note.write_text(_edition(reply))
            for chunk in reply.iter_content(2**16):
                bar.update(file.write(chunk))
    note.unlink()
    with partial.open("rb") as file:
        is_web_page = file.read(256).lstrip().startswith(b"<")
    if is_web_page:
        partial.unlink()
        raise InputError(f"{url} sent a web page in place of the data. {remedy}")
