"""What becomes of each row of a run's lists."""

from pathlib import Path

from support import audit
from support.memory import run_in_memory
from support.programs import both_ways

from audit_spider.tools.demo.documents import tidy_site


@both_ways
def test_a_listed_public_suffix_is_audited_if_it_has_an_address(serve):
    Path("list.txt").write_text("gov.uk\nco.uk\nshop-.example\na.example\nA.example\n")
    web = serve({name: tidy_site(name) for name in ("gov.uk", "a.example")})
    results = audit(web, "--list=list.txt", "--profile=survey")
    states = [row["state"] for row in results.targets]
    assert states == ["done", "invalid", "invalid", "done", "duplicate"]


def test_a_typed_public_suffix_is_always_audited():
    Path("list.txt").write_text("https://nhs.uk/\n")
    results = run_in_memory({}, "gov.uk", list_file="list.txt", profile="survey")
    assert [row["state"] for row in results.targets] == ["done", "done"]


@both_ways
def test_a_stated_encoding_holds_for_both_lists(serve):
    Path("list.txt").write_bytes("домен.example\n".encode("cp866"))
    Path("siblings.txt").write_bytes("блог.домен.example\n".encode("cp866"))
    site, blog = (name.encode("idna").decode() for name in ("домен.example", "блог.домен.example"))
    web = serve({name: tidy_site(name) for name in (site, blog)})
    results = audit(web, "--list=list.txt", "--siblings=siblings.txt", "--encoding=cp866")
    assert results.by("hosts", "host").keys() == {site, blog}
