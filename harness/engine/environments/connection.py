"""Fetch a page or a file as uv would: with the same credentials, certificates and proxy."""

import contextlib
import ssl
from collections.abc import Iterator
from typing import Any

from pip._internal.exceptions import PipError
from pip._internal.network.auth import MultiDomainBasicAuth
from pip._internal.network.session import PipSession
from pip._vendor import requests, urllib3

from harness.engine.environments.index_settings import IndexSettings, IndexSource

_FAILURES = (requests.RequestException, urllib3.exceptions.HTTPError, ssl.SSLError, PipError)


class Unreachable(Exception):
    """Its text is the reason, without the URL."""


@contextlib.contextmanager
def open_url(
    url: str, settings: IndexSettings, source: IndexSource | None = None, accept: str = "*/*"
) -> Iterator[Any]:
    """The response, whatever its status, with its content still to be read."""
    given = settings.variables
    patience, retries = _number(given.get("UV_HTTP_TIMEOUT"), 60), given.get("UV_HTTP_RETRIES")
    hosts = [host.rpartition("://")[2] for host in settings.insecure_hosts]
    try:
        with PipSession(
            retries=_number(retries, 3), trusted_hosts=hosts, ssl_context=_trusted(settings)
        ) as session:
            keyring = given.get("UV_KEYRING_PROVIDER") or settings.options.get("keyring-provider")
            session.auth = MultiDomainBasicAuth(False, [url], keyring or "disabled")
            with session.get(
                settings.with_password(url, source.name) if source else url,
                headers={"Accept": accept},
                timeout=(10, patience or 60),
                verify=given.get("SSL_CERT_FILE") or True,
                cert=given.get("SSL_CLIENT_CERT"),
                proxies=_proxies(url, settings),
                stream=True,
            ) as response:
                yield response
    except _FAILURES as error:
        raise Unreachable(type(error).__name__) from None


def _number(text: str | None, usual: int) -> int:
    return int(text) if text and text.isdecimal() else usual


def _trusted(settings: IndexSettings) -> ssl.SSLContext | None:
    """The system's certificate authorities, where uv has been told to take those."""
    keys = ("native-tls", "system-certs")
    variables = ("UV_NATIVE_TLS", "UV_SYSTEM_CERTS", "SSL_CERT_DIR")
    is_told = any(map(settings.options.get, keys)) or any(map(settings.variables.get, variables))
    return ssl.create_default_context() if is_told else None


def _proxies(url: str, settings: IndexSettings) -> dict[str, str]:
    """Those of the variables themselves are found without us."""
    given = settings.variables
    if requests.utils.should_bypass_proxies(url, given.get("NO_PROXY")):
        return {}
    named = {scheme: given.get(f"{scheme.upper()}_PROXY") for scheme in ("http", "https")}
    return {scheme: proxy for scheme, proxy in named.items() if proxy}
