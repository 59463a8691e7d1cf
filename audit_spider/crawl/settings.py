"""Reading Scrapy's settings."""

from scrapy.settings import BaseSettings

from audit_spider.core.config import Config
from audit_spider.core.errors import InputError

OPTIONS = "AUDIT_SPIDER_OPTIONS"
"""The setting that holds network options for requests outside an audit."""


def is_given(settings: BaseSettings, name: str) -> bool:
    """Whether anyone set it, as against Scrapy's default."""
    return bool(settings.getpriority(name))


def config_from(settings: BaseSettings) -> Config:
    options = settings.getdict(OPTIONS)
    if is_given(settings, "DOWNLOAD_TIMEOUT"):
        options.setdefault("timeout", settings.getfloat("DOWNLOAD_TIMEOUT"))
    try:
        return Config(**options)
    except TypeError as error:
        raise InputError(f"{OPTIONS}: {error}") from None
