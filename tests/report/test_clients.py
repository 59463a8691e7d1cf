"""A client's file holds nothing of another target, and no word for whoever runs the audit."""

import dataclasses
import json
import random
import re
from pathlib import Path

import pytest
from click.testing import CliRunner
from support.memory import NOW, MemorySource, run_in_memory
from support.reports import WEEK, exported, parsed, text, whole_text, written

from audit_spider.checks import CHECKS
from audit_spider.cli.results import report as report_command
from audit_spider.core.scope import Ignore
from audit_spider.core.tables import TABLES
from audit_spider.formats.cache import vendors
from audit_spider.report.wording import without_options
from audit_spider.store.runfile import RunFile
from audit_spider.store.selection import Selection
from audit_spider.tools.demo.documents import NOINDEX, html, moved_to, robots, tidy_site, urlset

OUR_OPTIONS = re.compile(
    r"(?<![\w-])--(?:owner|max-|render|exclude|table|domain|json|page |pages|sibl|sitemap|origin|host|ca-|time)|audit-spider (?:export|show|diff|sites|robots|recheck|contract)"
)
LABELS = {"docs": "aldhelm", "blog": "bede", "shop": "cuth", "quux": "dunn", "zork": "elgin"}


@dataclasses.dataclass
class Client:
    """Each has a word of its own, which is in all its titles, rules and unlinked paths."""

    host: str
    word: str

    def site(self, chance, others, week):
        mine = f"https://{self.host}"
        paths = [f"/{self.word}-{n}" for n in range(chance.randrange(1, 4))]
        named = [
            f"https://{one.host}"
            for one in chance.sample(others, chance.randrange(len(others) + 1))
        ]
        links = [
            url + chance.choice(("/", "/page", "/gone")) for url in named if chance.random() < 0.7
        ]
        links += ["https://status.agency.example/", f"https://{self.word}-own.agency.example/"]
        links += [
            chance.choice(("/about-{}.html", "/go?to=https%3A%2F%2F{}%2F", "/{}_old")).format(host)
            for host in (url.removeprefix("https://") for url in named)
        ]
        listed = [mine + path for path in ("/", "/page", *paths, f"/{self.word}-dead-{week}")]
        listed += [
            url + chance.choice(("/page", "/gone")) for url in named if chance.random() < 0.4
        ]
        lines = [chance.choice((f"{mine}/sitemap.xml", "/sitemap.xml"))]
        lines += [f"{url}/sitemap.xml" for url in named if chance.random() < 0.3]
        lines += [f"https://bucket.example/{self.word}.xml"] * chance.randrange(2)
        rules = chance.choice(
            (
                "Disallow: /{0}-1",
                "Dissallow: /{0}",
                "Disallow: /page\nDisallow: /{0}",
                "Disallow: /\n# {0}",
            )
        )
        site = {
            path: html(self.word, head=chance.choice(("", NOINDEX))) for path in ("/page", *paths)
        }
        site |= {"/": html(f"Home of {self.word}", *paths, *links), "/sitemap.xml": urlset(*listed)}
        if named and chance.random() < 0.3:
            site[paths[0]] = 301, {"Location": f"{named[0]}/page"}, ""
        return (
            site | {"/robots.txt": robots(*lines, rules=rules.format(self.word))}
            if chance.random() < 0.85
            else site
        )


def random_weeks(seed, monkeypatch):
    """Two runs of clients that share a parent domain, a certificate, a sibling and ignores."""
    chance = random.Random(seed)
    clients = [
        Client(f"{label}.agency.example", word)
        for label, word in chance.sample(sorted(LABELS.items()), 3)
    ]
    clients.append(Client(chance.choice(("fenwick.example", "agency.example")), "fenwick"))
    answer, names = MemorySource._answer, tuple(one.host for one in clients)

    def with_certificate(source, ask):
        return dataclasses.replace(answer(source, ask), certificate_names=names)

    monkeypatch.setattr(MemorySource, "_answer", with_certificate)
    Path("list.csv").write_text(
        "domain,client\n" + "".join(f"{one.host},{one.word}\n" for one in clients)
    )
    listed = ["status.agency.example", *chance.sample(names[:3], chance.randrange(3))]
    Path("siblings.txt").write_text("\n".join(listed))
    reason = "as agreed with " + " and ".join(f"{one.word} of {one.host}" for one in clients)
    for week in (1, 2):
        web = {
            one.host: one.site(chance, [o for o in clients if o is not one], week)
            for one in clients
        }
        web |= {f"{one.word}-own.agency.example": {"/": html(one.word)} for one in clients}
        web["status.agency.example"] = {"/": html("Status")}
        web["bucket.example"] = {
            f"/{one.word}.xml": urlset(f"https://{one.host}/{one.word}-0") for one in clients
        }
        if chance.random() < 0.2:
            web[clients[1].host] = moved_to(clients[0].host)
        checks = chance.sample(
            ["agreement.sitemap-broken", "robots.*", "sibling.invisible", "change.*"], 2
        )
        run_in_memory(
            web,
            list_file="list.csv",
            siblings="siblings.txt",
            output=f"{week}.sqlite",
            now=NOW + week * WEEK,
            ignores=tuple(Ignore(check, "*", reason) for check in checks),
            earlier=[Path("1.sqlite")] * (week - 1),
            owner=seed % 2 == 0,
            whole=seed % 4 < 2,
        )
    return clients


def files_of(host):
    """The text of everything that can be written for one client."""
    for name in ("report.html", "report.md"):
        yield name, whole_text(written(["1.sqlite", "2.sqlite"], name, domains=[host]))
    exported("2.sqlite", "--domain", host, "-o", "sheet.xlsx")
    yield "sheet.xlsx", whole_text(Path("sheet.xlsx"))
    for table in ("findings", "pages", "moves", "links", "edits", "instances"):
        yield table, exported("2.sqlite", "--domain", host, "--table", table).stdout


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(n, marks=pytest.mark.slow) for n in range(2, 6))]
)
def test_no_other_targets_name_or_data_is_in_a_clients_files(seed, monkeypatch):
    clients = random_weeks(seed, monkeypatch)
    everything = whole_text(written(["1.sqlite", "2.sqlite"]))
    assert all(one.host in everything and one.word in everything for one in clients)
    for client in clients:
        others = [one for one in clients if one is not client]
        hosts = "|".join(rf"(?:(?<![a-z.])|(?<=%2F)){re.escape(one.host)}" for one in others)
        theirs = re.compile("|".join([hosts, *(one.word for one in others)]))
        for name, content in files_of(client.host):
            leak = theirs.search(content)
            assert not leak, (
                client.host,
                name,
                content[max(leak.start() - 200, 0) : leak.end() + 99],
            )
            assert client.host in content or name in TABLES


@pytest.fixture
def neighbours():
    """a has a link to a dead page of b, which has faults of its own. They share an invisible host."""
    a, b = "a.agency.example", "b.agency.example"
    web = {
        a: tidy_site(a) | {"/": html("A", f"https://{b}/gone", "https://status.agency.example/")},
        b: tidy_site(b) | {"/robots.txt": robots("/sitemap.xml")},
        "status.agency.example": {"/": html("Status")},
        "old.example": moved_to(b),
    }
    return run_in_memory(
        web,
        a,
        b,
        "old.example",
        whole=True,
        ignores=(Ignore("sitemap.missing", "*", "Bede said so"),),
    )


def test_a_client_keeps_its_own_faults_and_the_shared_host_and_the_sender_hears_of_the_rest(
    neighbours,
):
    done = CliRunner().invoke(report_command, ["run.sqlite", "--domain", "a.agency.example"])
    assert "Left out: 1 finding on hosts of other targets" in done.stderr
    page = parsed(["run.sqlite"], domains=["a.agency.example"])
    found = {
        one.get("data-check"): " ".join(one.text_content().split())
        for one in page.find_class("finding")
    }
    assert "[another site] that address is on another site" in found["link.broken"]
    assert "in https://a.agency.example/" in found["link.broken"]
    assert "status.agency.example" in found["sibling.invisible"]
    assert "ignored: it was accepted" in found["sitemap.missing"]
    assert "2 of 2 known pages" in text(page, "verdict")  # its home page, and the shared host's
    assert "Bede said so" in whole_text(written(["run.sqlite"]))


def test_targets_that_are_both_the_clients_are_not_hidden_from_each_other(neighbours):
    both = whole_text(written(["run.sqlite"], domains=["a.agency.example", "b.agency.example"]))
    assert "https://b.agency.example/gone" in both and "another site]" not in both


def test_a_domain_that_leads_to_another_target_gets_no_all_clear(neighbours):
    verdict = text(parsed(["run.sqlite"], domains=["old.example"]), "verdict")
    assert "could not be checked" in verdict and "redirects to another site" in verdict
    rows = exported("run.sqlite", "--domain=old.example", "--table=findings")
    assert rows.stdout == "" and "on hosts of other targets" in rows.stderr


@pytest.mark.parametrize(
    ("word", "shown"),
    [
        ("/sitemap-shop.example.xml", "/sitemap-[another site].xml"),
        ("/shop.example_2024/", "/[another site]_2024/"),
        ("shop.example.s3.cloud.test", "[another site].s3.cloud.test"),
        ("/sitemap-my-shop.example.xml", None),
        ("workshop.example and shop.examples", None),
    ],
)
def test_another_targets_name_is_masked_within_a_longer_word_but_no_look_alike(word, shown):
    web = {host: tidy_site(host) for host in ("my-shop.example", "shop.example")}
    run_in_memory(web, *web, profile="survey")
    with RunFile.open(Path("run.sqlite")) as run:
        assert Selection(run, ["my-shop.example"]).masked(word) == (shown or word)


def test_the_unasked_pages_of_another_target_are_not_among_a_clients_known_pages():
    a, b = "a.agency.example", "b.agency.example"
    web = {a: tidy_site(a, "/1", "/2"), b: tidy_site(b, *(f"/{n}" for n in range(60)))}
    Path("siblings.txt").write_text(b)
    run_in_memory(web, a, b, siblings="siblings.txt", max_pages=10)
    assert "of 64 known pages" in text(parsed(["run.sqlite"], domains=[a, b]), "sites")
    assert "of 3 known pages" in text(parsed(["run.sqlite"], domains=[a]), "verdict")


def test_several_domains_can_be_exported_together(neighbours):
    words = "--domain=b.agency.example", "--domain=a.agency.example", "--table=domains"
    rows = map(json.loads, exported("run.sqlite", *words).stdout.splitlines())
    assert [row["domain"] for row in rows] == ["a.agency.example", "b.agency.example"]


@pytest.mark.parametrize("name", ["report.html", "report.md"])
def test_a_clients_file_names_no_option_and_no_command(name):
    many = tidy_site("many.example", *(f"/{n}" for n in range(300)))
    web = {"closed.example": tidy_site("closed.example"), "many.example": many}
    run_in_memory(web, *web, output="old", profile="discovery")
    web["closed.example"]["/robots.txt"] = robots(rules="Disallow: /")
    web["many.example"] = {path: many[path] for path in ("/", "/robots.txt")} | {
        "/sitemap.xml": urlset(*(f"https://many.example/x{n}" for n in range(150)))
    }
    run_in_memory(web, *web, output="new", now=NOW + WEEK, max_pages=120)
    assert "--owner" in whole_text(written(["old", "new"], name))
    for domain in web:
        assert not OUR_OPTIONS.findall(whole_text(written(["old", "new"], name, domains=[domain])))


def test_every_checks_advice_is_whole_without_our_options():
    for check in CHECKS.values():
        for words in (check.why, check.fix):
            plain = without_options(words)
            assert not OUR_OPTIONS.search(plain) and "how the audit was run" not in plain, check.id
            assert plain[0] == words[0] and plain[-1] in ".:*", (check.id, plain)


def test_other_programs_options_are_kept():
    commands = re.findall(r'"([^"\n]* --[^"\n]*)"', Path(vendors.__file__).read_text())
    assert len(commands) > 5
    for words in (
        *commands,
        "Correct baseURL or the --baseURL option.",
        "https://a.example/--owner",
    ):
        assert without_options(words) == words
