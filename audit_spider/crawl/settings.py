"""Reading Scrapy's settings."""

from scrapy.settings import BaseSettings

from audit_spider.core import options
from audit_spider.core.network import NetworkSettings
from audit_spider.core.scope import Scope

OPTIONS = "AUDIT_SPIDER_OPTIONS"
"""The setting that holds network options for requests outside an audit."""


def is_given(settings: BaseSettings, name: str) -> bool:
    """Whether anyone set it, as against Scrapy's default."""
    return bool(settings.getpriority(name))


def network_from(settings: BaseSettings) -> NetworkSettings:
    given = settings.getdict(OPTIONS)
    if is_given(settings, "DOWNLOAD_TIMEOUT"):
        given.setdefault("timeout", settings["DOWNLOAD_TIMEOUT"])
    values = options.checked(options.declared(NetworkSettings, Scope), given, f"key of {OPTIONS}")
    return options.filled(NetworkSettings, values)
