from support.memory import fired
from support.sites import altered


def test_content_type():
    as_html = 200, {"Content-Type": "text/html"}, "# Site"
    assert fired(altered({"/llms.txt": as_html})) == {"llms.content-type"}


def test_missing_title():
    assert fired(altered({"/llms.txt": "## Pages"})) == {"llms.missing-title"}


def test_invalid_url():
    assert fired(altered({"/llms.txt": "# Site\n[x](https:///x)"})) == {"llms.invalid-url"}
