"""Opting out of AI training, and the owner's intent."""

import pytest
from support.memory import findings, run_in_memory
from support.weeks import changes, site, week

from audit_spider.analysis import policy
from audit_spider.core.scope import AiIntent
from audit_spider.formats import robots
from audit_spider.formats.ai_policy import Gap, refused_by
from audit_spider.store.runfile import RunFile
from audit_spider.store.selection import Selection

FOR_ALL = "User-agent: *\nDisallow: /admin\n"
TOKEN = "__usage_ai-training"


def closed_to(*agents, rule="Disallow: /"):
    return FOR_ALL + "".join(f"\nUser-agent: {agent}\n{rule}\n" for agent in agents)


def of_ai(text, **settings):
    rows = findings({"a.example": {"/robots.txt": text}}, profile="survey", **settings)
    return [row for row in rows if row.check.startswith("ai.") and not row.cause]


@pytest.mark.parametrize(
    ("named", "missing"),
    [
        (["anthropic-ai", "Claude-Web", "ChatGPT", "GPT-Bot"], ["ClaudeBot", "GPTBot"]),
        (["GPTBot", "anthropic-ai"], ["ClaudeBot"]),
        (["CCBot", "Claude-Web"], ["ClaudeBot"]),
        (["OpenAI", "Bard", "Common-Crawl"], ["GPTBot", "Google-Extended", "CCBot"]),
        (["GPT Bot", "Google_Extended"], ["GPTBot", "Google-Extended"]),
        (["__usage_ai_training"], [TOKEN]),
    ],
)
def test_an_opt_out_under_wrong_names_and_the_lines_that_mend_it(named, missing):
    [row] = of_ai(closed_to(*named))
    assert (row.check, row.subject, row.severity) == (
        "ai.ineffective-opt-out",
        "a.example",
        "warning",
    )
    assert row.paste.splitlines() == [*(f"User-agent: {one}" for one in missing), "Disallow: /"]
    assert [one.severity for one in of_ai(f"{row.paste}\n{closed_to(*named)}")] in ([], ["info"])


@pytest.mark.parametrize(
    "text",
    [
        FOR_ALL,
        closed_to("GPTBot"),
        closed_to("GPTBot", "ChatGPT", "ClaudeBot", "anthropic-ai", TOKEN),
        closed_to("ChatGPT-User", "OAI-SearchBot", "Claude-SearchBot"),
        closed_to("Claude-Web"),
        closed_to("anthropic-ai", rule="Disallow: /private"),
        closed_to("anthropic-ai") + "User-agent: ClaudeBot\nAllow: /",
        closed_to("ChatGPT", "*"),
        closed_to("GeminiSpace", "MetaJobBot", "AhrefsBot"),
    ],
)
def test_a_choice_is_no_fault(text):
    assert of_ai(text) == []


def test_the_shared_token_alone_is_info():
    assert [row.severity for row in of_ai(closed_to(TOKEN.upper()))] == ["info"]


FILES = [
    (404, {}, ""),
    FOR_ALL,
    "User-agent: *\nCrawl-delay: 1\n",
    "User-agent: *\nDisallow: /\n\nUser-agent: Googlebot\nAllow: /\n",
    closed_to("GPTBot", "OAI-SearchBot", "ChatGPT-User", TOKEN, rule="Disallow: /*"),
    closed_to("anthropic-ai", "PerplexityBot"),
]


@pytest.mark.parametrize("text", FILES)
@pytest.mark.parametrize("intent", list(AiIntent))
def test_the_lines_that_are_given_meet_the_intent_and_change_nothing_else(text, intent):
    rows = [row for row in of_ai(text, ai=intent) if row.check == "ai.policy-differs"]
    before = text if isinstance(text, str) else ""
    after = "\n".join([*(row.paste for row in rows), before])
    old, new = (robots.parse(one.encode(), "https://a.example/") for one in (before, after))
    may = {
        one: new.rules_of_crawler(one).allows("/page")
        for one in ("GPTBot", "OAI-SearchBot", "ChatGPT-User")
    }
    assert (
        list(may.values())
        == {"open": [True] * 3, "no-training": [False, True, True], "closed": [False] * 3}[intent]
    )
    assert Gap.of(new, intent) is None
    for agent in ("*", "Googlebot"):
        assert [r.text for r in new.rules_for(agent).rules] == [
            r.text for r in old.rules_for(agent).rules
        ]
    assert "/admin" not in before or not new.rules_of_crawler("OAI-SearchBot").allows("/admin")


def test_what_added_lines_cannot_mend_is_named():
    [row] = of_ai(closed_to("GPTBot", rule="Allow: /"), ai=AiIntent.NO_TRAINING)
    assert row.severity == "error" and "Take GPTBot (line 4) out" in row.fix
    signal = f"{FOR_ALL}Content-Signal: ai-train=no"
    [row] = of_ai(signal, ai=AiIntent.OPEN)
    assert (row.fix, row.paste) == ("Take the refusal out of line 3.", None)


def test_a_crawler_that_is_let_in_keeps_the_wishes_for_all():
    text = closed_to("OAI-SearchBot").replace("/admin", "/admin\nContent-Usage: train-ai=n")
    [row] = of_ai(text, ai=AiIntent.NO_TRAINING)
    assert row.paste.startswith(
        "User-agent: OAI-SearchBot\nContent-Usage: train-ai=n\nDisallow: /admin\nAllow: /\n"
    )


def test_a_small_operator_alone_is_a_warning():
    major = "GPTBot ClaudeBot Google-Extended Applebot-Extended meta-externalagent CCBot"
    [row] = of_ai(closed_to(*major.split()), ai=AiIntent.NO_TRAINING)
    assert row.severity == "warning" and "Bytespider" in row.message


def test_an_intent_cannot_be_met_by_a_file_that_was_not_read():
    results = run_in_memory(
        {"a.example": site("/a") | {"/robots.txt": (403, {}, "")}}, "a.example", ai=AiIntent.OPEN
    )
    assert results.subjects("ai.policy-differs", "unknown") == {"a.example"}
    assert not results.domains[0]["conclusive"]


@pytest.mark.parametrize(
    ("agents", "settings", "is_news"),
    [
        (["OAI-SearchBot", "Claude-SearchBot", "PerplexityBot"], {}, True),
        (["GPTBot", "ClaudeBot"], {}, False),
        (["OAI-SearchBot"], {"ai": AiIntent.CLOSED}, False),
    ],
)
def test_newly_shutting_out_ai_search(agents, settings, is_news):
    closed = site("/a") | {
        "/robots.txt": closed_to(*agents) + "Sitemap: https://a.example/sitemap.xml"
    }
    weeks = [week(one, **settings) for one in (site("/a"), closed, closed)]
    told = [
        [c for c in changes(*pair) if c.check == "change.ai-search-blocked"]
        for pair in (weeks[:2], weeks[1:])
    ]
    assert ([(c.subject, c.severity) for c in told[0]], told[1]) == (
        [("a.example", "warning")] * is_news,
        [],
    )


@pytest.mark.parametrize(
    ("lines", "counted"),
    [
        ("Content-Usage: train-ai=n", "Content-Usage: train-ai=n"),
        ("Content-Usage: / search=y, train-ai=n;a=1 # no", "Content-Usage: train-ai=n"),
        (
            "Content-Usage: /blog/ train-ai=y\nContent-Usage: train-ai=n",
            "Content-Usage: train-ai=n",
        ),
        ("Content-Usage: /blog/\ttrain-ai=n", "Content-Usage: train-ai=n for some paths"),
        ("Content-Signal: search=yes,ai-train=no", "Content-Signal: ai-train=no"),
        ("Content-Signal: /blog/ ai-train=no", "Content-Signal: ai-train=no for some paths"),
        ("Content-Usage: train-ai=no", None),
        ('Content-Usage: train-ai="n"', None),
        ("Content-Usage: Train-AI=n", None),
        ("Content-Usage: train-ai=n, train-ai=y", None),
        ("Content-Usage: träin", None),
        ("Content-Usage:", None),
        ("User-agent: Other\nContent-Usage: train-ai=n", None),
    ],
)
def test_a_survey_counts_refusals_as_their_drafts_say(lines, counted):
    results = run_in_memory(
        {"a.example": {"/robots.txt": FOR_ALL + lines}}, "a.example", profile="survey"
    )
    with RunFile.open(results.path) as run:
        labels = [one.label for one in policy.signals(Selection(run)) if ":" in one.label]
    assert (results.policy[0]["refusals"], labels) == (counted, [counted] if counted else [])


@pytest.mark.parametrize(
    ("agent", "refuses"), [(TOKEN.upper(), True), ("*", False), ("__usage", False)]
)
def test_the_shared_token_is_matched_exactly(agent, refuses):
    results = run_in_memory(
        {"a.example": {"/robots.txt": closed_to(agent)}}, "a.example", profile="survey"
    )
    assert (TOKEN in (results.policy[0]["ai_training_blocked"] or "")) is refuses


def test_an_open_path_differs_from_the_intent():
    text = closed_to(*refused_by(AiIntent.NO_TRAINING), rule="Disallow: /\nAllow: /ads.txt")
    assert of_ai(text, ai=AiIntent.NO_TRAINING) == []
    [row] = of_ai(text.replace("/ads.txt", "/blog/"), ai=AiIntent.NO_TRAINING)
    assert row.severity == "error" and "on the paths that are allowed" in row.message


@pytest.mark.parametrize(
    ("text", "place"),
    [
        (f"# Ours\n{FOR_ALL}", "at the top of"),
        (f"Allow: /\nContent-Signal: ai-train=no\n{FOR_ALL}", "above line 3 of"),
        ("Content-Signal: ai-train=no\n", "at the end of"),
    ],
)
def test_the_lines_go_where_no_other_joins_them(text, place):
    assert [
        row.fix.partition(" https://a.example/robots.txt")[0]
        for row in of_ai(text, ai=AiIntent.NO_TRAINING)
    ] == [f"Add these lines {place}"]


def test_ai_search_that_may_read_only_the_home_page_is_not_let_in():
    [row] = of_ai(closed_to("OAI-SearchBot", rule="Disallow: /\nAllow: /$"), ai=AiIntent.OPEN)
    assert 'line 5, "Disallow: /" shuts out OAI-SearchBot' in row.message


def test_the_group_that_allows_is_the_one_to_edit():
    [row] = of_ai(closed_to("GPTBot") + "User-agent: GPTBot\nAllow: /", ai=AiIntent.NO_TRAINING)
    assert "Take GPTBot (line 6) out" in row.fix


def test_a_crawler_that_joins_an_allow_list_keeps_out_of_its_private_paths():
    [row] = of_ai(
        "User-agent: *\nDisallow: /\nUser-agent: Googlebot\nDisallow: /admin/", ai=AiIntent.OPEN
    )
    assert row.paste.endswith("\nDisallow: /admin/\nAllow: /")
