"""Real WordPress: healthy, and with faults planted through its own settings."""

import pytest
from support import audit
from support.platforms import HOST, ORIGIN, WordPress, gate_live, only_cause

pytestmark = pytest.mark.slow

POSTS = """
$titles = ['Crème brûlée & co', '食パンの作り方', 'Error 404: bread not found'];
for ($n = 1; $n <= 9; $n++) $titles[] = "Recipe $n";
foreach ($titles as $n => $title) wp_insert_post([
    'post_title' => $title, 'post_status' => 'publish', 'post_author' => 1,
    'post_date' => gmdate('Y-m-d H:i:s', time() - 86400 * ($n + 1)),
    'post_content' => str_repeat("<p>How to bake $title.</p>", 20),
]);
flush_rewrite_rules(false);
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    with WordPress(tmp_path_factory.mktemp("wp")) as wordpress:
        wordpress.start()
        wordpress.run(POSTS)
        yield wordpress


@pytest.fixture
def wordpress(installed):
    config = installed.config.read_text()
    yield installed
    installed.config.write_text(config)
    installed.run(f"update_option('blog_public', 1); update_option('home', '{ORIGIN}');")


@pytest.fixture
def web(serve, wordpress):
    return serve({host: {"*": wordpress.reply} for host in (HOST, f"www.{HOST}")})


def test_healthy(web):
    results = audit(web, HOST, "--fail-on=warning", "--owner")
    [row] = results.domains
    assert row["conclusive"]
    assert row["pages_examined"] == row["pages_known"] > 15


def test_search_engines_are_discouraged(web, wordpress):
    wordpress.run("update_option('blog_public', 0);")
    cause = only_cause(gate_live(web, status=1))
    assert (cause["check"], cause["severity"]) == ("agreement.home-noindex", "error")


def test_the_site_address_is_still_that_of_staging(web, wordpress):
    wordpress.run(f"update_option('home', 'https://staging.{HOST}');")
    web.sites[f"staging.{HOST}"] = {"*": (401, {}, "")}
    cause = only_cause(gate_live(web, status=1))
    assert cause["check"] == "site.wrong-base-url"
    assert "Settings > General" in cause["fix"]


def test_the_database_is_out_of_reach(web, wordpress):
    wordpress.config.write_text(wordpress.config.read_text().replace("db.sock", "none.sock"))
    assert only_cause(gate_live(web, status=1))["check"] == "site.down"
