"""What a run must look at because the registry names it."""

from audit_spider.config import Config


def feeds(config: Config) -> list[str]:
    return list(config.contract["feeds"]) if config.contract else []


def pages(config: Config) -> list[str]:
    return list(config.contract["pages"]) if config.contract else []
