"""Options that several commands share, and how they become a Config."""

import dataclasses
import math
from collections.abc import Callable
from typing import Any, TypeVar

import click

from audit_spider.cli import settings_file
from audit_spider.core.config import SOURCES, Config

F = TypeVar("F", bound=Callable[..., Any])
_DEFAULTS = {field.name: field.default for field in dataclasses.fields(Config)}


class Seconds(click.FloatRange):
    name = "seconds"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        seconds = super().convert(value, param, ctx)
        if not math.isfinite(seconds) or seconds > 1e6:
            self.fail(f"{value} is not a usable number of seconds.", param, ctx)
        return seconds


class Lines(click.types.StringParamType):
    """In an environment variable, several values are set apart by line ends, not by spaces."""

    envvar_list_splitter = "\n"


def setting(flag: str, kind: click.IntRange | Seconds, text: str) -> Callable[[F], F]:
    """An option with a default in Config. It stays None unless given, so both can be told apart."""
    default = _DEFAULTS[flag.removeprefix("--").replace("-", "_")]
    metavar = "S" if isinstance(kind, Seconds) else "N"
    return click.option(flag, type=kind, metavar=metavar, help=f"{text} Default: {default:,}.")


def group(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def apply(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


config_file = click.option(
    "--config",
    "config_file",
    metavar="FILE",
    is_eager=True,
    expose_value=False,
    callback=settings_file.apply,
    help="Settings and ignores. Default: audit-spider.toml, if it is in this folder.",
)
agent = click.option(
    "--agent",
    "agents",
    multiple=True,
    metavar="TOKEN",
    help="Judge robots rules for this crawler; repeat for more. Default: Googlebot and *.",
)
origin = click.option(
    "--origin",
    multiple=True,
    metavar="HOST=ADDRESS[:PORT]",
    help="Also ask this host's origin server directly.",
)
source = click.option(
    "--source",
    "sources",
    multiple=True,
    type=click.Choice(SOURCES),
    help="Ask this outside service, which learns the domain's name; repeat for more.",
)

network = group(
    click.option("--owner", is_flag=True, help="The sites are yours: robots.txt does not bind us."),
    click.option(
        "--timeout",
        type=Seconds(0, min_open=True),
        metavar="S",
        help="The limit for one whole request. By default a server has 15 s to answer, and a "
        "download then goes on while it keeps at least 8 KB/s, until --max-seconds.",
    ),
    setting("--delay", Seconds(0), "The pause between requests to one host."),
    setting("--max-wait", Seconds(0), "The cap on Crawl-delay and Retry-After."),
    click.option("--allow-private", is_flag=True, help="Allow addresses that are not public."),
    click.option("--ca-bundle", metavar="FILE", help="Trust these certificate authorities (PEM)."),
    click.option("--resolver", metavar="ADDRESS[:PORT]", help="Use this DNS server."),
    click.option(
        "--connect-to",
        multiple=True,
        metavar="H1:P1:H2:P2",
        help="Connect to H2:P2 for H1:P1, as curl does.",
    ),
    click.option("--proxy", metavar="URL", help="Use this proxy. Proxy variables are ignored."),
    click.option("--user-agent", metavar="TEXT", help="Replace the User-Agent header."),
    click.option("--contact", metavar="URL", help="Add a URL or e-mail address to the user agent."),
    click.option(
        "--auth",
        envvar="AUDIT_SPIDER_AUTH",
        show_envvar=True,
        metavar="USER:PASSWORD",
        help="Log in to the target with HTTP Basic authentication.",
    ),
    click.option(
        "--header",
        "headers",
        type=Lines(),
        multiple=True,
        envvar="AUDIT_SPIDER_HEADER",
        show_envvar=True,
        metavar="'NAME: VALUE'",
        help="Send this header to the target, and to no other origin.",
    ),
    config_file,
)
budgets = group(
    setting("--max-pages", click.IntRange(0), "Pages to sample for a domain."),
    setting("--max-sitemaps", click.IntRange(0), "Sitemap files to read for a target."),
    setting("--max-sibling-sitemaps", click.IntRange(1), "Sitemap files for each other host."),
    setting("--max-depth", click.IntRange(1), "Levels of sitemaps and indexes."),
    setting("--max-megabytes", click.IntRange(1), "Uncompressed sitemap data for a domain."),
    setting("--max-urls", click.IntRange(1), "Sitemap entries for a domain."),
    setting("--max-siblings", click.IntRange(0), "Hosts to probe, besides those you list."),
    setting("--max-seconds", Seconds(0, min_open=True), "Time for a domain."),
)


def take_config(ctx: click.Context, options: dict[str, Any]) -> Config:
    """Remove from `options` those that belong in a Config."""
    taken = {name: options.pop(name) for name in list(options) if name in _DEFAULTS}
    given = {name: value for name, value in taken.items() if value is not None and value != ()}
    return Config(**given, ignores=settings_file.ignores(ctx) or ())
