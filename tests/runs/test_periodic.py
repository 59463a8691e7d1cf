import re
import shlex
import signal
import subprocess
import threading
from pathlib import Path

from support import COMMAND, ROOT, Results, cli, flags

from audit_spider.tools.demo.documents import robots


def command(web, *words):
    return ["periodic", "runs", *web.sites, "--profile", "survey", *flags(web), *words]


def runs():
    return sorted(Path("runs").glob("*.sqlite"))


def test_each_call_adds_a_run_and_rebuilds_the_report(serve):
    web = serve({name: {"/robots.txt": robots("/map.xml")} for name in ("a.example", "b.example")})
    assert cli(*command(web, "-q")).stdout == ""
    assert "Trend over" not in Path("runs/report.html").read_text()

    Path("runs/run-2020-01-01-000000.sqlite").write_text("damaged")
    web.sites["a.example"]["/robots.txt"] = robots("https://a.example/map.xml")
    done = cli(*command(web, "--fail-on", "warning", "--report", "out.md"), status=1)
    assert "Left out of the report" in done.stderr and len(runs()) == 3
    written = Path("out.md").read_text()
    assert "Trend over 2 runs" in written and "Fixed (1)" in written


def test_it_refuses_to_overlap_and_resumes_after_a_kill(serve):
    asked, release = threading.Event(), threading.Event()

    def slow(request):
        asked.set()
        release.wait(30)
        return robots()

    web = serve({"a.example": {"/robots.txt": robots()}, "b.example": {"/robots.txt": slow}})
    with subprocess.Popen([*COMMAND, *command(web, "-q")]) as first:
        try:
            assert asked.wait(30)
            assert "in use by another run" in cli(*command(web), status=2).stderr
        finally:
            first.send_signal(signal.SIGKILL)
    release.set()
    assert not Path("runs/report.html").exists()

    assert "Resuming" in cli(*command(web)).stderr
    (run,) = runs()
    assert len(Results(run).domains) == 2 and Path("runs/report.html").exists()


def test_an_outage_keeps_the_last_report_and_a_new_list_begins_anew(serve):
    web = serve({"a.example": {"/robots.txt": robots()}}, {"*": 2})  # SERVFAIL
    assert "was not rebuilt" in cli(*command(web), status=3).stderr
    web.records.clear()
    web.sites["b.example"] = {"/robots.txt": robots()}
    assert "is unfinished" in cli(*command(web)).stderr
    assert len(runs()) == 2


def test_bad_input_is_refused_before_anything_is_fetched(serve):
    web = serve({"a.example": {}})
    assert ".html or .md" in cli(*command(web, "--report", "r.pdf"), status=2).stderr
    assert "needs a file" in cli(*command(web, "--list", "-"), status=2).stderr
    assert "no column 'client'" in cli(*command(web, "--by", "client"), status=2).stderr
    Path("runs").write_text("a.example\n")
    assert "not a folder" in cli(*command(web), status=2).stderr
    assert web.hits == []


def test_the_scheduled_commands_in_the_manual_work(serve):
    web = serve({"a.example": {"/robots.txt": robots()}})
    Path("domains.txt").write_text("a.example\n")
    manual = (ROOT / "docs" / "reports.md").read_text()
    examples = set(re.findall(r"audit-spider (periodic runs .*)", manual))
    for example in examples:
        cli(*shlex.split(example), *flags(web))
    assert examples and Path("runs/report.html").exists()
