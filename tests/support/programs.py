"""Running the real programs against a loopback web, and reading what they wrote."""

import contextlib
import dataclasses
import itertools
import os
import re
import shutil
import signal
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest

from audit_spider.core.network import NetworkSettings
from audit_spider.core.scope import Profile, Scope
from audit_spider.core.tables import TABLES
from audit_spider.runs.request import Request, options_of
from audit_spider.store.runfile import RunFile
from audit_spider.tools.requests import request_for

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
COMMAND = [sys.executable, "-m", "audit_spider"]
SCRAPY = [sys.executable, "-m", "scrapy", "crawl", "robots_audit"]
SIGKILL = getattr(signal, "SIGKILL", signal.SIGTERM)  # which is a kill on Windows


def require(available, what):
    """Skip for a user who lacks something. .ci/run installs everything, so there it is a failure."""
    if not available:
        (pytest.fail if os.environ.get("NO_SKIPS") else pytest.skip)(f"needs {what}")
    return available


def posix(what):
    require(os.name == "posix", f"{what}, which Windows lacks")


def root_on_linux():
    require(sys.platform == "linux" and os.geteuid() == 0, "root on Linux, for a network namespace")


def symlink(target, link):
    """Make a symbolic link, which Windows allows only to some users."""
    with contextlib.suppress(OSError):
        Path(link).symlink_to(target)
    require(Path(link).is_symlink(), "the right to make symbolic links")


def program(name):
    return require(shutil.which(name, path=os.environ["PATH"] + os.pathsep + "/usr/sbin"), name)


def shared(path):
    require((SHARED / path).exists(), f"../shared/{path}")
    return SHARED / path


def requested(profile="full", **settings):
    """A Request with these fields of its own, of its scope or of its network settings."""
    fields = (dataclasses.fields(one) for one in (Request, Scope, NetworkSettings))
    assert settings.keys() <= {field.name for field in itertools.chain(*fields)}
    return request_for(settings | {"profile": Profile(profile)})


def flags(web, allow_private=True):
    """The options that send every look-up and connection to this web."""
    settings = web.settings
    words = ["--resolver", settings["resolver"], "--ca-bundle", settings["ca_bundle"]]
    words += [f"--connect-to={rule}" for rule in settings["connect_to"]]
    return [*words, "--delay", "0", *(["--allow-private"] if allow_private else [])]


def command_line(*words):
    """The process to start for the words of a command. See `both_ways`."""
    words = list(map(str, words))
    if words[:1] != ["run"] or "SCRAPY_SETTINGS_MODULE" not in os.environ:
        return [*COMMAND, *words]
    options = {flag: option for option in options_of("run") for flag in option.flags}
    arguments, rest = defaultdict(list), iter(words[1:])
    for word in rest:
        flag, equals, value = word.partition("=")
        if option := options.get(flag):
            arguments[option.key].append(value if equals else next(rest) if option.metavar else "1")
        else:
            arguments["targets"].append(word)
    joined = ((name, ("\n" if name == "header" else ",").join(v)) for name, v in arguments.items())
    return [*SCRAPY, *(f"-a{name}={value}" for name, value in joined)]


both_ways = pytest.mark.usefixtures("runner")
"""Do a test twice: as written, and with each `audit-spider run` as `scrapy crawl robots_audit`."""


def cli(*words, status=0, **options):
    done = subprocess.run(
        command_line(*words), capture_output=True, text=True, timeout=240, **options
    )
    assert "Traceback" not in done.stderr, done.stderr
    if details := re.search(r"with the details in (.*)", done.stderr):
        pytest.fail(Path(details[1]).read_text())
    assert status is None or done.returncode == status, done.stdout + done.stderr
    return done


class Results:
    """A run file's tables as lists of dicts: `results.hosts`, `results.findings` and so on."""

    def __init__(self, path, done=None):
        self.path = Path(path).resolve()
        self.done = done

    def __getattr__(self, name):
        with RunFile.open(self.path) as run:
            return [row._asdict() for row in run.rows(TABLES[name].record)]

    def by(self, table, key):
        return {row[key]: row for row in getattr(self, table)}

    def subjects(self, check, outcome="fail"):
        rows = self.findings
        return {r["subject"] for r in rows if (r["check"], r["outcome"]) == (check, outcome)}

    def failed(self, domain=None, severities=("error", "warning", "info")):
        return {
            row["check"]
            for row in self.findings
            if row["outcome"] == "fail"
            and row["severity"] in severities
            and domain in (None, row["domain"])
        }


def audit(web, *words, output="run.sqlite", status=0):
    """`audit-spider run` against a web. No audit may end in a bug of ours."""
    results = Results(output, cli("run", *flags(web), *words, "-o", output, status=status))
    assert [row for row in results.findings if row["check"] == "internal.error"] == []
    return results
