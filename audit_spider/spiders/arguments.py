"""From a spider's arguments and Scrapy's settings to the request for a run."""

import logging
from collections.abc import Mapping

import click
from scrapy.settings import BaseSettings

from audit_spider.cli import run as command
from audit_spider.core.config import Config
from audit_spider.core.errors import InputError
from audit_spider.crawl.settings import OPTIONS, is_given
from audit_spider.runs.request import RunRequest

logger = logging.getLogger(__name__)

_ALIASES = {"domains": "list", "run": "output", "target": "targets"}

_AS_ARGUMENTS = {"DOWNLOAD_DELAY": "delay", "DOWNLOAD_TIMEOUT": "timeout"}

_NO_REDIRECTS = "every redirect is followed and kept as evidence"
_ALTERNATIVES = {
    # By the start of a setting's name.
    "AUTOTHROTTLE_": "the pace adapts by itself; set the pause with DOWNLOAD_DELAY",
    "CLOSESPIDER_": "use -a top=N or -a sample=N, and -a max_seconds=S for each domain",
    "COMPRESSION_": "gzip is always asked for",
    "CONCURRENT_REQUESTS_PER_DOMAIN": "a host gets one request at a time; see DOWNLOAD_DELAY",
    "CONCURRENT_REQUESTS_PER_IP": "use -a per_address=N",
    "COOKIES_": "no cookie is kept; send one with -a header='Cookie: ...'",
    "DEPTH_": "use -a max_depth=N for sitemaps and -a max_pages=N for pages",
    "DNS": "use -a resolver=ADDRESS",
    "DOWNLOAD_DELAY_JITTER": "the pause is exactly DOWNLOAD_DELAY",
    "DOWNLOAD_MAXSIZE": "use -a max_megabytes=N",
    "DOWNLOAD_SLOTS": "DOWNLOAD_DELAY and each host's Crawl-delay set the pace",
    "DOWNLOAD_VERIFY_CERTIFICATES": "certificates are always verified; use -a ca_bundle=FILE",
    "DOWNLOAD_WARNSIZE": "use -a max_megabytes=N",
    "DOWNLOADER_CLIENT": "libcurl makes the connections; use -a ca_bundle=FILE",
    "HTTPCACHE_": "the run file keeps every response; use `audit-spider recheck`",
    "HTTPPROXY_": "use -a proxy=URL",
    "JOBDIR": "the same -a run=FILE resumes a run",
    "METAREFRESH_": _NO_REDIRECTS,
    "RANDOMIZE_DOWNLOAD_DELAY": "the pause is exactly DOWNLOAD_DELAY",
    "REDIRECT_": _NO_REDIRECTS,
    "RETRY_": "a passing failure is retried once; use -a retry_unknown=1 for the rest",
    "ROBOTSTXT_": "robots.txt is always obeyed; for your own sites use -a owner=1",
}


def request_from(arguments: Mapping[str, str], settings: BaseSettings) -> RunRequest:
    """The `run` command parses them, so that the spider and the command cannot drift apart."""
    given = {name.replace("-", "_"): value for name, value in arguments.items()}
    words = _as_words(_from_settings(settings) | given)
    ctx = command.run.make_context("scrapy crawl robots_audit", words)
    request = command.request_from(ctx, ctx.params)
    _warn_of_idle_settings(settings, request)
    return request


def _from_settings(settings: BaseSettings) -> dict[str, str]:
    arguments = {
        name: ",".join(value) if isinstance(value, list | tuple) else str(value)
        for name, value in settings.getdict(OPTIONS).items()
    }
    for setting, name in _AS_ARGUMENTS.items():
        if is_given(settings, setting):
            arguments[name] = str(settings[setting])
    if is_given(settings, "CONCURRENT_REQUESTS") and settings.getint("CONCURRENT_REQUESTS"):
        # Scrapy's limit holds for one process, so more of them come only when asked for.
        arguments = {"workers": "1"} | arguments
        arguments["concurrency"] = str(settings["CONCURRENT_REQUESTS"])
    headers = {name.lower(): v for name, v in settings.getdict("DEFAULT_REQUEST_HEADERS").items()}
    user_agent = settings["USER_AGENT"] if is_given(settings, "USER_AGENT") else None
    if (user_agent := headers.get("user-agent", user_agent)) not in (
        None,
        Config().full_user_agent,
    ):
        arguments["user_agent"] = user_agent
    return arguments


def _as_words(arguments: Mapping[str, str]) -> list[str]:
    params = {opt.removeprefix("--"): param for param in command.run.params for opt in param.opts}
    words: list[str] = []
    targets: list[str] = []
    for written, value in arguments.items():
        name = _ALIASES.get(written, written).replace("_", "-")
        if name not in params or name.startswith("-"):
            raise InputError(f"unknown spider argument {written!r}; see `audit-spider run --help`")
        param = params[name]
        if name == "targets":
            targets = value.replace(",", " ").split()
        elif isinstance(param, click.Option) and param.is_flag:
            words += [f"--{name}"] if click.BOOL.convert(value, param, None) else []
        elif param.multiple:
            separator = param.type.envvar_list_splitter or ","  # a header may hold commas
            words += [f"--{name}={one}" for one in value.split(separator)]
        else:
            words.append(f"--{name}={value}")
    return [*words, "--", *targets]


def _warn_of_idle_settings(settings: BaseSettings, request: RunRequest) -> None:
    for name in sorted(name for name in map(str, settings) if is_given(settings, name)):
        for start, alternative in _ALTERNATIVES.items():
            if name.startswith(start):
                logger.warning("%s has no effect on robots_audit: %s", name, alternative)
    if settings.getdict("SPIDER_MIDDLEWARES"):
        logger.warning(
            "SPIDER_MIDDLEWARES has no effect on robots_audit, which has no callbacks: use "
            "DOWNLOADER_MIDDLEWARES for requests and responses, and ITEM_PIPELINES for items"
        )
    for name in ("DOWNLOADER_MIDDLEWARES", "DEFAULT_REQUEST_HEADERS") if request.cluster else ():
        if settings.getdict(name):
            logger.warning("%s has no effect on a cluster: use -a workers=N or -a shard=I/N", name)
