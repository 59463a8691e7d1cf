"""The settings of a run, frozen. The command line and the settings file both end up here."""

import base64
import dataclasses
import fnmatch
import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from audit_spider.core import secrets, urls
from audit_spider.core.errors import InputError
from audit_spider.core.model import Profile
from audit_spider.version import __version__

PRODUCT = "audit-spider"
MIB = 1 << 20
USUAL_TIMEOUT = 15.0
SOURCES = ("wayback", "crtsh", "commoncrawl", "none")

_HOST = r"(\[[^\]]*\]|[^:]*)"


class ConnectTo(NamedTuple):
    """curl's HOST1:PORT1:HOST2:PORT2. An empty part matches, or keeps, anything."""

    host: str
    port: int
    to_host: str
    to_port: int

    @classmethod
    def parse(cls, text: str) -> "ConnectTo":
        match = re.fullmatch(rf"{_HOST}:([0-9]{{0,5}}):{_HOST}:([0-9]{{0,5}})", text)
        if match:
            host, to_host = (urls.normal_host(part) if part else "" for part in match.group(1, 3))
            port, to_port = int(match[2] or 0), int(match[4] or 0)
            if host is not None and to_host is not None and max(port, to_port) < 65536:
                return cls(host, port, to_host, to_port)
        raise InputError(f"--connect-to {text!r} is not HOST1:PORT1:HOST2:PORT2")


class Endpoint(NamedTuple):
    host: str
    port: int  # 0: the usual one

    @classmethod
    def parse(cls, text: str) -> "Endpoint | None":
        match = re.fullmatch(rf"{_HOST}(?::([0-9]{{1,5}}))?", text)
        name, port = (match[1], int(match[2] or 0)) if match else (text, 0)
        host = urls.normal_host(name)
        return cls(host, port) if host and port < 65536 else None


@dataclass(frozen=True)
class Ignore:
    check: str
    url: str
    reason: str

    def names(self, check: str) -> bool:
        return _glob(self.check, check)

    def matches(self, check: str, subject: str) -> bool:
        parsed = urls.parse(subject)
        text = parsed.target if parsed and self.url.startswith("/") else subject
        return self.names(check) and _glob(self.url, text)


def _glob(pattern: str, text: str) -> bool:
    """Only `*` is special: `?` and `[` are ordinary in URLs."""
    return fnmatch.fnmatchcase(text, re.sub(r"[?\[]", r"[\g<0>]", pattern))


@dataclass(frozen=True)
class Config:
    profile: Profile = Profile.FULL
    owner: bool = False
    agents: tuple[str, ...] = ("Googlebot", "*")
    ignores: tuple[Ignore, ...] = ()
    contract: dict[str, Any] | None = field(default=None, hash=False)
    certificate_search: str | None = None
    sources: tuple[str, ...] = ()  # outside services to ask for names and URLs
    site_dir: str | None = None
    preview: str | None = None
    base_path: str = "/"  # where on the production host the folder or the preview belongs
    subtrees: dict[str, str] = field(default_factory=dict, hash=False)  # a live target's path
    sitemaps: tuple[str, ...] = ()  # read as well, although no file declares them
    pages: tuple[str, ...] = ()  # always in the sample
    given_to: dict[str, str] = field(default_factory=dict, hash=False)  # whose those URLs are

    # The network
    timeout: float | None = None  # for a whole request; unset, a download may go on while it moves
    delay: float = 0.25
    max_wait: float = 10.0
    concurrency: int = 0  # 0: by profile
    per_address: int = 8
    second_pass: bool = True
    allow_private: bool = False
    ca_bundle: str | None = None
    resolver: str | None = None
    connect_to: tuple[str, ...] = ()
    origin: tuple[str, ...] = ()
    proxy: str | None = None
    user_agent: str | None = None
    contact: str | None = None
    auth: str | None = field(default=None, repr=False)
    headers: tuple[str, ...] = field(default=(), repr=False)
    # Budgets, per domain
    max_sitemaps: int = 50
    max_sibling_sitemaps: int = 5
    max_depth: int = 3
    max_megabytes: int = 600
    max_urls: int = 1_000_000
    max_siblings: int = 30
    max_pages: int = 100
    max_seconds: float = 600.0

    shrink_threshold: int = 20  # percent

    def __post_init__(self) -> None:
        self.routes()
        self.origins()
        self.name_server()
        secrets.check_credentials(self.auth, self.headers)
        if unknown := set(self.sources) - set(SOURCES):
            raise InputError(f"no source is named {min(unknown)!r}; there are {', '.join(SOURCES)}")
        if "none" in self.sources and len(set(self.sources)) > 1:
            raise InputError("--source none cannot stand beside another source")
        if self.proxy:
            secrets.check_proxy(self.proxy)
        if re.search(r"[^ -~]", self.full_user_agent):
            raise InputError("--user-agent and --contact take printable ASCII only")
        for flag, url in (("--preview", self.preview), ("--ct-url", self.certificate_search)):
            if url and not urls.parse(url):
                raise InputError(
                    f"{flag} {secrets.without_credentials(url)!r} is not an http(s) URL"
                )
        for flag, places in (("--sitemap", self.sitemaps), ("--page", self.pages)):
            for place in places:
                if re.match(r"\w+://[^/?#]*@", place):
                    raise InputError(f"{flag} takes no user name or password; use --auth")
                if not (place.startswith("/") or urls.parse(place)):
                    shown = secrets.without_credentials(place)
                    raise InputError(f"{flag} {shown!r} is neither an http(s) URL nor a path")

    @property
    def full_user_agent(self) -> str:
        if self.user_agent:
            return f"{self.user_agent} (+{self.contact})" if self.contact else self.user_agent
        contact = f"; +{self.contact}" if self.contact else ""
        return f"{PRODUCT}/{__version__} (robots.txt and sitemap audit{contact})"

    @property
    def robots_tokens(self) -> tuple[str, ...]:
        """The names that we answer to in a robots.txt, the most specific first."""
        custom = re.search(r"compatible; *([\w-]+)", self.user_agent or "") or re.match(
            r"([\w-]+)", self.user_agent or ""
        )
        return (custom[1], PRODUCT) if custom else (PRODUCT,)

    @property
    def stands_in(self) -> bool:
        """Whether a folder or a preview server answers for the production host."""
        return bool(self.site_dir or self.preview)

    @property
    def request_seconds(self) -> float:
        return self.timeout or USUAL_TIMEOUT

    @property
    def credentials(self) -> tuple[str, ...]:
        """Header lines for a target's own origin, and for no other."""
        if not self.auth:
            return self.headers
        return (
            f"Authorization: Basic {base64.b64encode(self.auth.encode()).decode()}",
            *self.headers,
        )

    def given_for(self, domain: str, given: tuple[str, ...]) -> list[str]:
        """Those of `sitemaps` or `pages` that concern one target. A path concerns every target."""
        return [text for text in given if self.given_to.get(text, domain) == domain]

    def base_path_of(self, domain: str) -> str:
        """Where on its host a target's site begins."""
        return self.subtrees.get(domain, self.base_path)

    def routes(self) -> list[ConnectTo]:
        return [ConnectTo.parse(text) for text in self.connect_to]

    def origins(self) -> dict[str, Endpoint]:
        found = {}
        for text in self.origin:
            name, _, address = text.partition("=")
            host, endpoint = urls.normal_host(name), Endpoint.parse(address)
            if not host or not endpoint:
                raise InputError(f"--origin {text!r} is not HOST=ADDRESS[:PORT]")
            found[host] = endpoint
        return found

    def origin_of(self, host: str) -> Endpoint | None:
        """A host and its `www.` twin share an origin, since one usually redirects to the other."""
        origins = self.origins()
        twin = host.removeprefix("www.") if host.startswith("www.") else f"www.{host}"
        return origins.get(host) or origins.get(twin)

    def name_server(self) -> Endpoint | None:
        if self.resolver is None:
            return None
        endpoint = Endpoint.parse(self.resolver)
        if not endpoint or not urls.is_address(endpoint.host):
            raise InputError(f"--resolver {self.resolver!r} is not ADDRESS[:PORT]")
        return endpoint

    def to_json(self) -> dict[str, Any]:
        return dataclasses.asdict(self)

    def for_the_record(self) -> dict[str, Any]:
        """As `to_json`, without passwords, nor the keys that a URL's query can hold."""
        values = self.to_json()
        values["proxy"] = self.proxy and secrets.without_credentials(self.proxy)
        for name in ("preview", "certificate_search"):
            values[name] = values[name] and str(urls.split(values[name])).partition("?")[0]
        return values | {"auth": None, "headers": []}

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> "Config":
        known = {f.name for f in dataclasses.fields(cls)}
        kept: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in values.items()
            if name in known
        }
        kept.pop("proxy", None)  # a stored run needs none, and its record may be cut short
        kept["profile"] = Profile(kept["profile"])
        kept["ignores"] = tuple(Ignore(**ignore) for ignore in kept["ignores"])
        return cls(**kept)
