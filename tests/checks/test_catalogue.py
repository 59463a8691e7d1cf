"""What holds for every check."""

import pytest
from support import ROOT, cli

from audit_spider.checks import CHECKS


def text_of(folder, but=None):
    return "".join(path.read_text() for path in (ROOT / folder).rglob("*.py") if path.name != but)


@pytest.mark.parametrize("folder", ["audit_spider/checks", "tests"])
def test_every_id_can_be_found_by_searching_for_it(folder):
    text = text_of(folder, but="test_catalogue.py")
    assert [name for name in CHECKS if f'"{name}' not in text] == []


def test_every_check_has_its_texts():
    texts = {name: (c.title, c.why, c.fix, c.how, c.citation) for name, c in CHECKS.items()}
    assert [name for name in texts if not all(texts[name])] == []


def test_no_released_id_is_gone():
    released = (ROOT / "tests/data/check-ids-1.0.txt").read_text().split()
    assert len(released) == 92
    assert set(released) <= set(CHECKS)


def test_explain():
    assert CHECKS["edge.stale"].title in cli("explain", "edge.stale").stdout
    assert all(name in cli("explain").stdout for name in ("edge.stale", "robots.missing"))
    assert "edge.stale" in cli("explain", "edge.stail", status=2).stderr
