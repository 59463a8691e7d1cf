"""What a user asks of a command: the options that are neither its scope nor about the network."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any, NamedTuple, Self

import click

from audit_spider.core import options, outputs, urls
from audit_spider.core.errors import Exit, InputError
from audit_spider.core.model import is_gate
from audit_spider.core.network import NetworkSettings
from audit_spider.core.options import (
    FETCHING,
    GATE,
    GENERAL,
    HOSTS,
    INPUT,
    LARGE_RUNS,
    LISTS,
    OUTPUT,
    POSITIVE,
    SUBJECT,
    Encoding,
    Option,
    Section,
)
from audit_spider.core.scope import Scope

LIST_ENDINGS = (".txt", ".csv", ".tsv", ".json", ".jsonl", ".xlsx", ".gz")  # .zip is also a TLD
COMMON_CRAWL = "https://data.commoncrawl.org/"
WAYBACK = "wayback"
FAIL_ON = click.Choice(["error", "warning", "never"])

_VERDICTS = {Exit.OK: "passed", Exit.GATE_FAILED: "failed", Exit.COULD_NOT_TELL: "undecided"}
_IMPORT = Section(GENERAL.title, "import")
_MONTH = click.DateTime(["%Y-%m"])
_PERIODIC = Section(GENERAL.title, "periodic")


class Shard(NamedTuple):
    part: int  # from 0
    of: int


class _ShardText(click.ParamType[Shard]):
    name = "shard"

    def convert(self, value: str, param: click.Parameter | None, ctx: Any) -> Shard:
        """Read I/N. Counting from 1 to N or from 0 to N-1 both cover the list once."""
        part, _, of = value.partition("/")
        if not (part.isdecimal() and of.isdecimal() and int(part) <= int(of) and int(of) > 0):
            self.fail(f"{value!r} is not I/N with I at most N, such as 2/8", param, ctx)
        return Shard(int(part) % int(of), int(of))


@dataclass(frozen=True)
class Request:
    """What the commands that fetch have in common."""

    scope: Scope = field(default_factory=Scope)
    network: NetworkSettings = field(default_factory=NetworkSettings)
    siblings: str | None = HOSTS.option("--siblings FILE", "Other hosts of the targets.", INPUT)
    encoding: str | None = LISTS.option(
        "--encoding NAME",
        "The encoding of the lists, such as cp1251. Default: told from their bytes.",
        Encoding(),
        commands="run periodic find published import",
    )
    workers: int | None = LARGE_RUNS.option(
        "--workers N",
        "Processes. Default: up to one for each core.",
        POSITIVE,
        commands="run periodic import",
    )
    cluster: str | None = LARGE_RUNS.option(
        "--cluster ADDRESS", "Hand the work to this Dask scheduler.", commands="run periodic import"
    )
    quiet: bool = GENERAL.option(
        "-q --quiet", "Print no progress and no summary.", commands="run periodic import demo"
    )
    config: str | None = GENERAL.option(
        "--config FILE",
        "Settings and ignores. Default: audit-spider.toml, if it is in this folder.",
        INPUT,
        commands=f"{FETCHING} recheck",
    )
    login_source: str | None = None  # where the login was found, unless it was given with the call

    def paths(self, kind: click.Path) -> list[str]:
        """The files that its options name, of the kind INPUT or OUTPUT."""
        named = (
            getattr(record, option.name)
            for record in (self, self.scope, self.network)
            for option in options.declared(type(record))
            if option.kind is kind
        )
        return list(filter(None, named))

    def refuse_clashes(self, *further_outputs: str) -> None:
        outputs.refuse_clashes([*self.paths(OUTPUT), *further_outputs], self.paths(INPUT))

    def with_login_for(self, hosts: Collection[str]) -> Self:
        """Settle which of the targets' hosts get the login, or refuse if that is not clear."""
        network, scope = self.network, self.scope
        granted, hosts = network.auth_for, set(hosts)
        if not network.credentials or not hosts:
            return self
        if not granted and len(hosts) > 1:
            raise InputError(
                f"{self.login_source or 'this call'} has a login, and there are several targets. "
                "Name the hosts that may get it with --auth-for HOST, or write --auth-for all"
            )
        if not granted and self.login_source and not (scope.owner or scope.preview):
            raise InputError(
                f"{self.login_source} has a login, and nothing says that it is for {min(hosts)}. "
                f"If it is, add --owner or --auth-for {min(hosts)}; if not, remove it for this call"
            )
        if not granted or urls.host_of(scope.preview or "") in granted:
            granted = tuple(hosts)
        return replace(self, network=replace(network, auth_for=granted))


@dataclass(frozen=True)
class RunRequest(Request):
    targets: tuple[str, ...] = GENERAL.option("[TARGET]...", "", default=())
    output: str | None = GENERAL.option(
        "-o --output RUN", "The run file. Default: audit-DATE-TIME.sqlite.", OUTPUT, commands="run"
    )
    list_file: str | None = LISTS.option("--list FILE", "A list of domains; - is stdin.", INPUT)
    column: str | None = LISTS.option(
        "--column NAME", "The list's domain column, by name or number."
    )
    top: int | None = LISTS.option("--top N", "Keep the N best-ranked.", POSITIVE)
    sample: int | None = LISTS.option("--sample N", "Keep a random N.", POSITIVE)
    stratify: str | None = LISTS.option(
        "--stratify COLUMN",
        "Take the --sample from each group of this column, or of `rank` bands. Rates are weighted.",
    )
    seed: int = LISTS.option("--seed N", "The seed of --sample.", click.INT, 0)
    reversed_names: bool = LISTS.option("--reversed-names", "The lists spell com.example.www.")
    page_list: str | None = SUBJECT.option(
        "--pages FILE",
        "Also examine the URLs of this list or export. Its clicks or sessions rank the findings.",
        INPUT,
    )
    subtree: bool = SUBJECT.option("--subtree", "Audit only what lies below each target's path.")
    registry: str | None = SUBJECT.option(
        "--contract FILE", "Audit the site against this registry.", INPUT
    )
    as_of: str | None = SUBJECT.option(
        "--as-of YYYY-MM-DD",
        "Admissions that ended before this day (or `today`) have lapsed. Default: none has.",
        commands="run periodic build",
    )
    fail_on: str = GATE.option(
        "--fail-on [error|warning|never]",
        "Exit 1 on such a finding. Default: never, or error with --baseline or --ai.",
        FAIL_ON,
        "never",
    )
    require_all: bool = GATE.option("--require-all", "Exit 3 if any site could not be checked.")
    baseline: str | None = GATE.option(
        "--baseline RUN", "Findings that this run has too fail nothing.", INPUT
    )
    sarif: str | None = GATE.option(
        "--sarif FILE", "Also write the findings as SARIF 2.1.0.", OUTPUT
    )
    sarif_anchor: str | None = GATE.option(
        "--sarif-anchor FILE",
        "The repository's file on which SARIF and annotations place a live site's findings. "
        "Default: audit-spider.toml, else README.md.",
        INPUT,
    )
    annotations: str | None = GATE.option(
        "--annotations FILE", "Also write the findings as GitHub Actions annotations.", OUTPUT
    )
    junit: str | None = GATE.option("--junit FILE", "Also write the findings as JUnit XML.", OUTPUT)
    as_json: bool = GENERAL.option("--json", "Print one JSON object in place of the summary.")
    shard: Shard | None = LARGE_RUNS.option(
        "--shard I/N", "Audit only part I of N, for `merge` to join.", _ShardText()
    )
    retry_unknown: bool = LARGE_RUNS.option(
        "--retry-unknown", "Audit again the domains with unknowns."
    )

    items: tuple[str, ...] = GENERAL.option(
        "--items TABLE",
        "The tables whose rows the spider gives to pipelines and feeds.",
        click.Choice(["hosts", "pages"]),
        ("hosts",),
        commands="spider",
    )
    profile_chosen: bool = True
    note: str | None = None  # shown with every report of the run, such as that it is a demo

    @property
    def is_gate(self) -> bool:
        return is_gate(self.fail_on, self.require_all)

    @property
    def files_for_ci(self) -> list[str]:
        return list(filter(None, (self.sarif, self.junit, self.annotations)))

    def verdict(self, status: Exit) -> str | None:
        """The word for the gate's exit code, or None if no gate was asked for."""
        return _VERDICTS[status] if self.is_gate else None


@dataclass(frozen=True)
class ImportRequest(Request):
    """What `import` is asked. Its list and sample are options apart from those of `run`."""

    archives: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()  # to keep, as a program gives them in place of a list
    output: str = _IMPORT.option(
        "-o --output RUN", "The run file; with --every, a folder.", OUTPUT, ""
    )
    list_file: str | None = _IMPORT.option(
        "--list FILE", "Keep only the hosts of this list.", INPUT
    )
    column: str | None = _IMPORT.option(
        "--column NAME", "The column of hosts in a table, or else in the list."
    )
    body_column: str | None = _IMPORT.option("--body-column NAME", "A table's column of files.")
    status_column: str | None = _IMPORT.option(
        "--status-column NAME", "Its column of HTTP statuses."
    )
    date_column: str | None = _IMPORT.option("--date-column NAME", "Its column of dates.")
    every: str | None = _IMPORT.option(
        "--every [month|quarter|year]",
        "Write one run for the last day of each period.",
        click.Choice(["month", "quarter", "year"]),
    )
    first: datetime | None = _IMPORT.option(
        "--from YYYY-MM", "The first period. Default: that of the first capture.", _MONTH
    )
    last: datetime | None = _IMPORT.option(
        "--to YYYY-MM", "The last month. Default: up to the latest period.", _MONTH
    )
    max_age: int = _IMPORT.option(
        "--max-age DAYS",
        "With --every or --date, an older capture counts as none.",
        click.IntRange(0, 20_000),
        366,
    )
    date: datetime | None = _IMPORT.option(
        "--date YYYY-MM-DD",
        "Take each host's latest capture up to this day. It also dates files that have no date.",
        click.DateTime(["%Y-%m-%d"]),
    )
    sample: int | None = _IMPORT.option("--sample N", "Read a random N files.", POSITIVE)
    seed: int = _IMPORT.option("--seed N", "The seed of --sample.", click.INT, 0)
    base_url: str | None = _IMPORT.option(
        "--base-url URL",
        f"Where the files of a robotstxt.paths.gz are. Default: beside it, else {COMMON_CRAWL}",
    )
    skip_failed: bool = _IMPORT.option(
        "--skip-failed", "Count a file that will not download, and go on."
    )

    @property
    def is_of_wayback(self) -> bool:
        return self.archives[:1] == (WAYBACK,)

    @property
    def timestamp(self) -> float | None:
        return self.date.replace(tzinfo=UTC).timestamp() if self.date else None


@dataclass(frozen=True)
class Schedule:
    """What `periodic` does beyond a run."""

    report: str | None = _PERIODIC.option(
        "--report FILE", "FILE.html or FILE.md. Default: DIR/report.html.", OUTPUT
    )
    history: int = _PERIODIC.option("--history N", "The latest runs to report on.", POSITIVE, 12)
    keep: int | None = _PERIODIC.option(
        "--keep N", "Delete the runs before the latest N. Default: keep all.", POSITIVE
    )
    notify: tuple[str, ...] = _PERIODIC.option(
        "--notify APPRISE_URL",
        "Send the news of a run here: Slack, mail, a webhook and more. Repeat for several.",
        default=(),
        envvar="AUDIT_SPIDER_NOTIFY",
    )
    by: tuple[str, ...] = _PERIODIC.option(
        "--by COLUMN",
        "Give the rates by this column of the list. Default: by those whose values repeat.",
        default=(),
        commands="periodic report sites",
    )
    crawlers: tuple[str, ...] = _PERIODIC.option(
        "--agent TOKEN",
        "Give the rates of this crawler; repeat for more. Default: of the well-known ones.",
        default=(),
        commands="report sites",
    )
    title: str | None = _PERIODIC.option(
        "--title TEXT", "The report's heading.", commands="periodic report"
    )


_ALL = options.declared(RunRequest, ImportRequest, Schedule, Scope, NetworkSettings)


def options_of(*commands: str) -> list[Option]:
    """The declared options that any of these commands offers."""
    return [option for option in _ALL if not set(commands).isdisjoint(option.commands)]
