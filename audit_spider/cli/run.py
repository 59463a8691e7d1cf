"""`run` and `demo`."""

from pathlib import Path
from typing import Any

import click

from audit_spider.cli import grouped, options, owners, settings_file
from audit_spider.core.errors import Exit, InputError
from audit_spider.core.model import Profile
from audit_spider.runs.request import LIST_ENDINGS, RunRequest, Shard
from audit_spider.tools.requesting import request_for

_CERTIFICATE_SEARCH = "https://crt.sh/"

profile = click.option(
    "--profile",
    type=click.Choice([one.value for one in Profile]),
    help="survey: robots.txt only. discovery: adds sitemaps, siblings and the edge. "
    "full (default): adds feeds, llms.txt and pages.",
)
what_to_audit = options.group(
    click.argument("targets", nargs=-1, metavar="[TARGET]..."),
    click.option("--list", "list_file", metavar="FILE", help="A list of domains; - is stdin."),
    click.option("--column", metavar="NAME", help="The list's domain column, by name or number."),
    click.option("--top", type=click.IntRange(1), metavar="N", help="Keep the N best-ranked."),
    click.option("--sample", type=click.IntRange(1), metavar="N", help="Keep a random N."),
    click.option("--seed", type=int, default=0, metavar="N", help="The seed of --sample."),
    click.option("--reversed-names", is_flag=True, help="The lists spell com.example.www."),
    profile,
    click.option("--siblings", metavar="FILE", help="Other hosts of the targets."),
    options.source,
    click.option("--ct", is_flag=True, help="Also look for hosts in crt.sh's certificate logs."),
    click.option("--ct-url", metavar="URL", help="Ask this crt.sh-compatible server instead."),
    click.option(
        "--sitemap",
        "sitemaps",
        multiple=True,
        metavar="URL",
        help="Also read this sitemap, which no file declares.",
    ),
    click.option("--page", "pages", multiple=True, metavar="URL", help="Always examine this page."),
    click.option("--subtree", is_flag=True, help="Audit only what lies below each target's path."),
    options.origin,
    options.agent,
    click.option("--contract", metavar="FILE", help="Audit the site against this registry."),
    owners.as_of,
    click.option("--site-dir", metavar="DIR", help="Audit a built folder as the target."),
    click.option("--preview", metavar="URL", help="Audit a preview server as the target."),
)
how_to_run = options.group(
    click.option(
        "--workers",
        type=click.IntRange(1),
        metavar="N",
        help="Processes. Default: by the list's length.",
    ),
    click.option(
        "--concurrency",
        type=click.IntRange(1),
        metavar="N",
        help="The most domains at once in a process; it falls by itself under load. "
        "Default: 400 in a survey, else 48.",
    ),
    options.setting("--per-address", click.IntRange(1), "Requests in flight to one address."),
    click.option("--shard", metavar="I/N", help="Audit only part I of N, for `merge` to join."),
    click.option("--cluster", metavar="ADDRESS", help="Hand the work to this Dask scheduler."),
    click.option(
        "--no-second-pass",
        is_flag=True,
        help="At the end of a survey, do not try its passing failures once more.",
    ),
    click.option("--retry-unknown", is_flag=True, help="Audit again the domains with unknowns."),
    click.option(
        "--fail-on",
        type=click.Choice(["error", "warning", "never"]),
        help="Exit 1 on such a finding. Default: never, or error with --baseline.",
    ),
    click.option("--require-all", is_flag=True, help="Exit 3 if any site could not be checked."),
    click.option("--baseline", metavar="RUN", help="Findings that this run has too fail nothing."),
    options.setting(
        "--shrink-threshold",
        click.IntRange(1, 100),
        "The percentage of its URLs that a sitemap must lose for change.sitemap-shrank.",
    ),
    click.option("--sarif", metavar="FILE", help="Also write the findings as SARIF 2.1.0."),
    click.option(
        "--sarif-anchor",
        metavar="FILE",
        help="The repository's file on which SARIF and annotations place a live site's findings. "
        "Default: audit-spider.toml, else README.md.",
    ),
    click.option(
        "--annotations",
        metavar="FILE",
        help="Also write the findings as GitHub Actions annotations.",
    ),
    click.option("--junit", metavar="FILE", help="Also write the findings as JUnit XML."),
    click.option("-q", "--quiet", is_flag=True, help="Print no progress and no summary."),
    options.budgets,
    options.network,
)


def request_from(ctx: click.Context, given: dict[str, Any]) -> RunRequest:
    """The options of `what_to_audit` and `how_to_run`, checked against each other."""
    choices = dict(given)
    for target in choices["targets"]:
        if target.lower().endswith((*LIST_ENDINGS, ".zip")) and Path(target).is_file():
            raise InputError(f"{target} is a file; to audit its domains, write --list {target}")
    search, search_url = choices.pop("ct"), choices.pop("ct_url")
    choices["certificate_search"] = search_url or (_CERTIFICATE_SEARCH if search else None)
    choices["second_pass"] = not choices.pop("no_second_pass")
    choices["shard"] = Shard.parse(choices["shard"]) if choices["shard"] else None
    choices["fail_on"] = choices["fail_on"] or ("error" if choices["baseline"] else "never")
    return request_for(choices | {"ignores": settings_file.ignores(ctx)})


@click.command(
    cls=grouped.Command, short_help="Audit domains, and save all that was seen in a run file."
)
@what_to_audit
@click.option(
    "-o", "--output", metavar="RUN", help="The run file. Default: audit-DATE-TIME.sqlite."
)
@how_to_run
@click.pass_context
def run(ctx: click.Context, /, **given: Any) -> Exit:
    """Audit each TARGET (a domain or a URL) and those of --list. With neither, the starter list.

    The same command resumes an unfinished run.
    """
    from audit_spider.runs.session import execute

    return execute(request_from(ctx, given))


settings_file.accept_options_of(run)


@click.command(short_help="Audit a small made-up web on this machine. Needs no network.")
@click.option(
    "-o", "--output", metavar="RUN", help="The run file. Default: demo.sqlite, made anew."
)
@click.option("--week", type=click.IntRange(1, 3), default=1, help="The same web, some weeks on.")
@profile
@click.option("-q", "--quiet", is_flag=True, help="Print no progress and no summary.")
def demo(output: str | None, week: int, profile: str | None, quiet: bool) -> Exit:
    """Start a web of .example sites on loopback, and audit it with the real crawler."""
    from audit_spider.tools.demo import run_demo

    return run_demo(Path(output or "demo.sqlite"), week, Profile(profile or "full"), quiet)
