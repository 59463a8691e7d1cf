"""Classifies a host that a site's file names, as far as the two host names tell."""

import csv
import re
from enum import StrEnum, auto
from functools import cache, lru_cache
from importlib import resources
from typing import NamedTuple

from audit_spider.core import urls
from audit_spider.core.urls import Relation

# These say "staging" wherever they stand in a label.
_STAGING_WORD = re.compile(r"(?:staging|stg|uat|preprod|nonprod)\d*")
# These are also ordinary words, as in test-prep.example.com, so they must fill their label.
_STAGING_LABEL = re.compile(
    r"(?:www-?)?(?:dev|devel|develop|development|stage|test|testing|qa|preview|sandbox)"
    r"-?(?:\d*|www)"
)
# Providers of object storage put such a label after the bucket's name, or before the region's.
_STORAGE_LABEL = re.compile(r"s3(?:-website.*)?|storage|objects?|object-?storage|blob")
_FILES_LABEL = re.compile(r"(?:cdn|static|assets?|media|files|sitemaps?)\d*")


class HostKind(StrEnum):
    OWN = auto()
    SIBLING = auto()
    SAME_BRAND = auto()
    STORAGE = auto()
    PLATFORM = auto()
    STAGING = auto()
    OTHER = auto()


class Provider(NamedTuple):
    """A company that gives its customers host names below its own."""

    name: str
    kind: HostKind  # storage or platform
    pattern: re.Pattern[str]  # matches the provider's part, at the end of a host name


@cache
def _providers() -> dict[str, list[Provider]]:
    """Load the providers in the data file's order, keyed by their names' last two labels."""
    text = (resources.files(__package__) / "providers.csv").read_text("utf-8")
    found: dict[str, list[Provider]] = {}
    for row in csv.DictReader(text.splitlines()):
        name = re.escape(row["name"]).replace(r"\*", ".+")
        provider = Provider(row["provider"], HostKind(row["kind"]), re.compile(rf"(^|\.){name}$"))
        found.setdefault(_last_two_labels(row["name"]), []).append(provider)
    return found


def _last_two_labels(host: str) -> str:
    return ".".join(host.split(".")[-2:])


def provider_of(host: str) -> Provider | None:
    candidates = _providers().get(_last_two_labels(host), ())
    return next((one for one in candidates if one.pattern.search(host)), None)


def looks_like_staging(host: str) -> bool:
    """Whether the part of the name that its owner chose suggests a staging host."""
    return says_staging(host) or any(map(_STAGING_LABEL.fullmatch, _chosen_labels(host)))


def is_a_copy(host: str) -> bool:
    """Whether a host is named like one for testing, or only its own network can reach it."""
    return urls.is_local(host) or looks_like_staging(host)


def is_a_store(host: str) -> bool:
    """Whether a host is named like one that only holds files for other hosts."""
    provider = provider_of(host)
    is_storage = provider.kind is HostKind.STORAGE if provider else _looks_like_a_bucket(host)
    return is_storage or any(map(_FILES_LABEL.fullmatch, _chosen_labels(host)))


def says_staging(host: str) -> bool:
    """Whether the name has a word that means nothing but staging."""
    words = (word for label in _chosen_labels(host) for word in label.split("-"))
    return any(map(_STAGING_WORD.fullmatch, words))


def _chosen_labels(host: str) -> list[str]:
    if provider := provider_of(host):
        # A platform leaves its customer one label, so there every word of it counts.
        return re.split(r"[.-]", provider.pattern.sub("", host))
    return host.removesuffix(urls.registrable(host)).split(".")


def _looks_like_a_bucket(host: str) -> bool:
    """Whether a name has the form of a bucket's, as maps.s3.cloud.example has.

    The label alone is not enough: s3.acme.net may be a third server, and storage.acme.net a shop.
    """
    domain = urls.registrable(host)
    if domain.count(".") > 2:  # the provider has had its endpoint listed as a public suffix
        domain = _last_two_labels(host)
    labels = host.removesuffix(domain).removeprefix("www.").split(".")[:-1]
    return len(labels) > 1 and any(map(_STORAGE_LABEL.fullmatch, labels))


def _brand(host: str) -> str | None:
    """The label before the public suffix: "acme" in www.acme.co.uk."""
    domain = urls.below_suffix(host)
    return domain.partition(".")[0] if domain else None


@lru_cache(maxsize=256)
def kind_of(host: str, served_by: str) -> HostKind:
    """The kind of `host`, for a file of the host `served_by` that names it."""
    relation = urls.relation(host, served_by)
    if relation in (Relation.SAME_HOST, Relation.WWW_VARIANT):
        return HostKind.OWN
    provider = provider_of(host)
    if provider and provider.kind is HostKind.STORAGE:
        return HostKind.STORAGE
    if not provider and relation is Relation.THIRD_PARTY and _looks_like_a_bucket(host):
        return HostKind.STORAGE
    if looks_like_staging(host):
        return HostKind.STAGING
    if relation is Relation.SIBLING:
        return HostKind.SIBLING
    if provider:
        return HostKind.PLATFORM
    brand = _brand(host)
    return HostKind.SAME_BRAND if brand and brand == _brand(served_by) else HostKind.OTHER
