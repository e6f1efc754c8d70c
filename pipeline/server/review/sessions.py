"""A signed cookie that names a token, and the checks against requests that another site sends."""

import hashlib
import hmac
import secrets
import time
from collections.abc import Mapping
from urllib.parse import urlsplit

from proofmint.pipeline.signing import PrivateKey

COOKIE, SECONDS = "proofmint_session", 8 * 3600


class Sessions:
    """Nothing is stored, so any instance with the gate's key knows every session."""

    def __init__(self, key: PrivateKey) -> None:
        self._secret = hashlib.sha256(b"proofmint sessions 1\0" + key.as_pem()).digest()

    def begin(self, token_id: str) -> str:
        said = f"{token_id}.{int(time.time()) + SECONDS}.{secrets.token_hex(8)}"
        return f"{said}.{self._mark('cookie', said)}"

    def token_id(self, cookie: str) -> str | None:
        said, _, mark = cookie.rpartition(".")
        if not _same(mark, self._mark("cookie", said)):
            return None
        token_id, ends, _ = said.split(".")
        return token_id if time.time() < int(ends) else None

    def form_mark(self, cookie: str) -> str:
        return self._mark("form", cookie)

    def is_own_form(self, cookie: str, mark: str) -> bool:
        return _same(mark, self.form_mark(cookie))

    def _mark(self, purpose: str, said: str) -> str:
        return hmac.digest(self._secret, f"{purpose} {said}".encode(errors="replace"), "sha256").hex()


def _same(given: str, wanted: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), wanted.encode())


def is_from_this_site(headers: Mapping[str, str]) -> bool:
    """As the browser tells it. Another port of this host is another site here, though cookies reach it."""
    if "sec-fetch-site" in headers:
        return headers["sec-fetch-site"] == "same-origin"
    try:
        return urlsplit(headers.get("origin", "")).netloc == headers.get("host")
    except ValueError:
        return False
