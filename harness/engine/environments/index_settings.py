"""Which package indexes to use, and how to reach them: the project's, uv's, or else pip's.

uv is given exactly these settings and no other file of its own, so that nothing else which the
user has set, such as `resolution` or `exclude-newer`, can change a lock.
"""

import dataclasses
import os
import re
import tomllib
import urllib.parse
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness.engine.config.axes import TENSORFLOW_NAME
from harness.engine.config.sources import Indexes, is_public
from harness.errors import Fault
from harness.files import read_text

BEST_OF_ALL = "unsafe-best-match"
"""uv's name for what pip does with several indexes."""

_KEPT_KEYS = re.compile(
    r"keyring-provider|native-tls|system-certs|tls-ca-store|offline|concurrent-.*|index-strategy"
)
_KEPT_VARIABLES = re.compile(
    r"UV_(.*_(USERNAME|PASSWORD|TOKEN|TIMEOUT|ENDPOINT_URL)|(HTTP|CONCURRENT|TLS|PROXY|PREVIEW).*"
    r"|NATIVE_TLS|SYSTEM_CERTS|KEYRING_PROVIDER|CREDENTIALS_DIR|OFFLINE|API_KEY)"
)
_NOT_INHERITED = re.compile(
    r"UV_.*|PYTHON(PATH|HOME|PYCACHEPREFIX|OPTIMIZE)|VIRTUAL_ENV|CONDA_PREFIX"
)


@dataclass(frozen=True)
class IndexSource:
    """One index. With no URL it is the public one."""

    url: str = field(repr=False)
    name: str = ""
    default: bool = False
    explicit: bool = False
    flat: bool = False
    more: Mapping[str, Any] = field(default_factory=dict)
    """Whatever else uv.toml says of it."""

    @property
    def address(self) -> str:
        if self.url:
            return self.url
        from pip._internal.models.index import PyPI

        return PyPI.simple_url

    def table(self) -> dict[str, Any]:
        """As uv's files write it."""
        table = {**self.more, "url": self.address, "default": self.default}
        table |= {"explicit": self.explicit, "format": "flat" if self.flat else "simple"}
        return table | ({"name": self.name} if self.name else {})


@dataclass(frozen=True)
class IndexSettings:
    sources: tuple[IndexSource, ...]
    """In the order in which they are tried."""
    find_links: tuple[str, ...]
    tied: Mapping[str, Mapping[str, IndexSource]]
    """By package, then by marker."""
    insecure_hosts: tuple[str, ...]
    options: Mapping[str, Any]
    """uv's other keys that bear on the connection."""
    variables: Mapping[str, str] = field(repr=False)
    """All that uv is started with."""

    def ties_of(self, package: str) -> Mapping[str, IndexSource]:
        """The build of TensorFlow that stands in for a tied one is tied with it."""
        if package not in self.tied and TENSORFLOW_NAME.fullmatch(package):
            package = next(filter(TENSORFLOW_NAME.fullmatch, self.tied), package)
        return self.tied.get(package, {})

    def sources_of(self, package: str) -> list[IndexSource]:
        """All that may serve it, on any platform."""
        if "" in (ties := self.ties_of(package)):
            return [ties[""]]
        pages = [IndexSource(url, flat=True) for url in self.find_links]
        return [*ties.values(), *pages, *(source for source in self.sources if not source.explicit)]

    def with_password(self, url: str, index: str) -> str:
        """With the login that uv's variables give for the index of that name."""
        user, password = (
            urllib.parse.quote(self.variables.get(_login_variable(index, part), ""), safe="")
            for part in ("USERNAME", "PASSWORD")
        )
        if not (index and (user or password)):
            return url
        parts = urllib.parse.urlsplit(url)
        login = f"{user}:{password}" if password else user
        return parts._replace(netloc=f"{login}@{parts.netloc.rpartition('@')[2]}").geturl()

    def for_uv(self) -> dict[str, Any]:
        """The content of a uv.toml."""
        return {
            **self.options,
            "index": [each.table() for each in self.sources if each.url or not each.default],
            "no-index": not self.sources,
            "find-links": self.find_links,
            "allow-insecure-host": self.insecure_hosts,
        }


def read_settings(project: Indexes) -> IndexSettings:
    uv, pip = _uv_configuration(), _pip_configuration()
    options = {key: value for key, value in uv.items() if _KEPT_KEYS.fullmatch(key)}
    if pip.get("keyring-provider") in ("subprocess", "import"):
        options.setdefault("keyring-provider", "subprocess")

    users = list(_uv_sources(uv))
    as_in_pip = _pip_sources(project.index_url, project.extra_index_urls)
    if not users:
        users = _pip_sources(pip.get("index-url"), pip.get("extra-index-url", "").split())
        as_in_pip += users
    default = next((each for each in users if each.default), IndexSource("", default=True))
    named = [
        IndexSource(_as_url(it.url), it.name, it.default, it.explicit, it.flat)
        for it in project.named
    ]
    # The user may have a mirror of the public index that a project names.
    named = [dataclasses.replace(it, url=default.url) if is_public(it.url) else it for it in named]
    sources = _in_order([*named, *as_in_pip, *users, default])

    # uv's own rule, that the first index with a package serves it, is what keeps a name private.
    if as_in_pip and all(each.explicit for each in named):
        options["index-strategy"] = BEST_OF_ALL
    elif strategy := os.environ.get("UV_INDEX_STRATEGY"):
        options["index-strategy"] = strategy

    by_name = {each.name: each for each in (*reversed(users), *reversed(named))}
    links = [*project.find_links, *_words("UV_FIND_LINKS", ","), *uv.get("find-links", ())]
    no_index = project.no_index or uv.get("no-index")
    if not uv.get("index") and pip.get("no-index", "").lower() in ("1", "true", "yes", "on"):
        links, no_index = links + pip.get("find-links", "").split(), True
    hosts = [*_words("UV_INSECURE_HOST"), *uv.get("allow-insecure-host", ())]
    return IndexSettings(
        sources=() if no_index else sources,
        find_links=tuple(map(_as_url, links)),
        tied={
            package: {marker: by_name[name] for marker, name in indexes.items()}
            for package, indexes in project.ties.items()
        },
        insecure_hosts=(*project.trusted_hosts, *hosts, *pip.get("trusted-host", "").split()),
        options=options,
        variables=_variables(uv, pip),
    )


def _login_variable(index: str, part: str) -> str:
    return f"UV_INDEX_{re.sub('[^A-Z0-9]', '_', index.upper())}_{part}"


def _in_order(sources: list[IndexSource]) -> tuple[IndexSource, ...]:
    """Of one name the first counts, and so does the first default, which is tried last."""
    first: dict[str, IndexSource] = {}
    for source in sources:
        first.setdefault(source.name or f"{source.default}:{source.url}", source)
    defaults = [source for source in first.values() if source.default]
    return (*(source for source in first.values() if not source.default), *defaults[:1])


def _as_url(place: str, folder: Path = Path()) -> str:
    return place if "://" in place else (folder / place).expanduser().absolute().as_uri()


def _words(variable: str, separator: str | None = None) -> list[str]:
    return [word for word in os.environ.get(variable, "").split(separator) if word]


def _pip_sources(default: str | None, extra: list[str]) -> list[IndexSource]:
    sources = [IndexSource(_as_url(url)) for url in extra]
    return [*sources, IndexSource(_as_url(default), default=True)] if default else sources


def _uv_sources(uv: Mapping[str, Any]) -> Iterator[IndexSource]:
    """Its variables outrank its files."""
    for variable in ("UV_INDEX", "UV_DEFAULT_INDEX", "UV_EXTRA_INDEX_URL", "UV_INDEX_URL"):
        for word in _words(variable):
            name, url = word.split("=", 1) if re.match(r"[\w.-]+=", word) else ("", word)
            yield IndexSource(_as_url(url), name, variable in ("UV_DEFAULT_INDEX", "UV_INDEX_URL"))
    for table in uv.get("index", ()):
        more = {key: value for key, value in table.items() if key != "exclude-newer"}
        flags = (table.get("default", False), table.get("explicit", False))
        yield IndexSource(
            table["url"], table.get("name", ""), *flags, more.get("format") == "flat", more
        )
    yield from _pip_sources(uv.get("index-url"), uv.get("extra-index-url", []))


def _uv_configuration() -> dict[str, Any]:
    """The user's file over the system's, and `[pip]` over the rest. Lists are joined."""
    found: dict[str, Any] = {}
    for file in _uv_files():
        try:
            data = tomllib.loads(read_text(file))
            for part in (data.pop("pip", {}), data):
                for table in part.get("index", ()):
                    table["url"] = _as_url(table["url"], file.parent)
                part["find-links"] = [_as_url(it, file.parent) for it in part.get("find-links", ())]
                for key, value in part.items():
                    if isinstance(value, list):
                        found[key] = [*found.get(key, ()), *value]
                    found.setdefault(key, value)
        except (ValueError, TypeError, LookupError, AttributeError) as error:
            raise Fault(f"uv's configuration in {file} cannot be read: {error}") from error
    return found


def _uv_files() -> list[Path]:
    if named := os.environ.get("UV_CONFIG_FILE"):
        return [Path(named)]
    if os.environ.get("UV_NO_CONFIG", "").lower() in ("1", "true", "yes", "on"):
        return []
    if os.name == "nt":
        user, system = os.environ.get("APPDATA", ""), [os.environ.get("PROGRAMDATA", "")]
    else:
        user = os.environ.get("XDG_CONFIG_HOME") or "~/.config"
        system = [*(_words("XDG_CONFIG_DIRS", ":") or ["/etc/xdg"]), "/etc"]
    users, *systems = (Path(folder, "uv", "uv.toml").expanduser() for folder in (user, *system))
    return [*filter(os.path.isfile, [users]), *[*filter(os.path.isfile, systems)][:1]]


def _pip_configuration() -> dict[str, str]:
    """What `pip install` would go by."""
    from pip._internal.configuration import Configuration  # Slow to load.
    from pip._internal.exceptions import ConfigurationError

    configuration = Configuration(isolated=False)
    try:
        configuration.load()
    except ConfigurationError as error:
        said = " ".join(str(error).split())
        raise Fault(f"pip's configuration cannot be read: {said}") from None
    items = [item for _, values in configuration.items() for item in values.items()]
    return {
        key.removeprefix(section): value
        for section in ("global.", "install.", ":env:.")
        for key, value in items
        if key.startswith(section) and value
    }


def _variables(uv: Mapping[str, Any], pip: Mapping[str, str]) -> dict[str, str]:
    """The user's own, over what their other tools' settings come to."""
    given = os.environ
    bundle = given.get("REQUESTS_CA_BUNDLE") or given.get("CURL_CA_BUNDLE")
    implied = {
        "SSL_CERT_FILE": pip.get("cert") or bundle,
        "SSL_CLIENT_CERT": pip.get("client-cert"),
        "HTTP_PROXY": uv.get("http-proxy") or pip.get("proxy"),
        "HTTPS_PROXY": uv.get("https-proxy") or pip.get("proxy"),
        "NO_PROXY": ",".join(uv.get("no-proxy", ())),
    }
    for name, value in given.items():
        if poetrys := re.fullmatch(r"POETRY_HTTP_BASIC_(.+)_(USERNAME|PASSWORD)", name):
            implied[_login_variable(*poetrys.groups())] = value
    kept = {
        name: value
        for name, value in given.items()
        if _KEPT_VARIABLES.fullmatch(name) or not _NOT_INHERITED.fullmatch(name)
    }
    unset = {name: it for name, it in implied.items() if it and name.lower() not in given}
    return unset | kept
