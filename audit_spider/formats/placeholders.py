"""Recognises hosts and URLs not meant to be published: samples, templates, development hosts."""

import re
from functools import lru_cache
from typing import Literal

from audit_spider.core import urls

Kind = Literal["placeholder", "private"]

_MADE_UP_SITES = (".example", ".test")  # reserved for tests and documents, which use them as real
_PRIVATE_ENDINGS = (
    *(".localhost", ".local", ".localdomain", ".loc", ".internal", ".intranet", ".lan", ".home"),
    *(".home.arpa", ".corp", ".private", ".docker", ".svc", ".ddev.site", ".lndo.site"),
    *(".lvh.me", ".localtest.me", ".docksal.site"),
)
_SAMPLE_NAME = re.compile(
    r"""example(-?(site|domain))? | (web)?site | domain(-?name)? | site-?(name|url) | change-?me
    | undefined | null | none | base-?url
    | my-?(web)?site | my-?domain
    | your(-?(own|new|actual|production|custom|github))?
      -?(site|website|domain|url|company|app|blog|store|shop|project|portfolio|user|name)
      (-?(name|domain|url|here))*
    | (tu|su|mi)-?(dominio|sitio(-?web)?) | (seu|meu)-?(dominio|site) | tuo-?(dominio|sito)
    | (votre|ton|mon)-?(domaine|site) | (deine|ihre|meine)-?(domain|website|webseite|seite)
    | (jouw|uw)-?(domein|website) | twoja-?(domena|strona) | ejemplo | exemple | beispiel
    """,
    re.VERBOSE,
)
_TEMPLATE = re.compile(
    r"""[{}] | %7[Bb]%7[Bb] | <[%?]                    # {{site}}, ${HOST}, <%= url %>
    | <[\w .-]+> | \[[A-Za-z_][\w .-]*\](?!\()         # <your-domain>, [sitemap]
    | ^(https?://)?(www\.)?(                           # the rest only where the host belongs
        [$%@]+[A-Za-z_]{3} | __\w+__ | [A-Z]+(_[A-Z]+)+(/|$) | (undefined|null|None)(/|$)
    )
    """,
    re.VERBOSE,
)
_CLOSING_TAG = re.compile(r"</\w+>|<br ?/?>")


def is_template(reference: str) -> bool:
    """Whether a variable stands where its value should."""
    return bool(_TEMPLATE.search(reference)) and not _CLOSING_TAG.search(reference)


def kind_of(host: str, seen_on: str) -> Kind | None:
    """Why no crawler can use `host`, which a file of `seen_on` names. None for an ordinary host."""
    if host == seen_on:
        return None
    kind = _kind(host)
    # One development host may name another, and example.com may name its own subdomains.
    if kind is None or kind == _kind(seen_on):
        return None
    same_owner = urls.registrable(host) == urls.registrable(seen_on)
    return None if same_owner else kind


@lru_cache(maxsize=1024)
def _kind(host: str) -> Kind | None:
    if urls.is_local(host) or f".{host}".endswith(_PRIVATE_ENDINGS):
        return "private"
    if urls.is_address(host) or host.endswith(_MADE_UP_SITES):
        return None
    if "." not in host:
        return "placeholder" if _SAMPLE_NAME.fullmatch(host.replace("_", "-")) else "private"
    if not urls.has_known_suffix(host):
        return "placeholder"
    domain = urls.registrable(host)
    name = domain.partition(".")[0].replace("_", "-")
    # Some sample names are real hosting companies, whose customers have subdomains.
    is_whole_host = urls.without_www(host) == domain or name.startswith(("example", "your"))
    return "placeholder" if is_whole_host and _SAMPLE_NAME.fullmatch(name) else None
