"""From the values of options to a request. The command, the spider and Python all come here."""

from pathlib import Path
from typing import TypeVar

from audit_spider.core import options, secrets, urls
from audit_spider.core.errors import InputError
from audit_spider.core.model import is_gate
from audit_spider.core.network import NetworkSettings
from audit_spider.core.options import Values
from audit_spider.core.scope import ALL_PAGES, NO_TIME_LIMIT, SAMPLE_PAGES, Profile, Scope
from audit_spider.formats.hosting import project
from audit_spider.runs.request import LIST_ENDINGS, WAYBACK, ImportRequest, Request, RunRequest
from audit_spider.targets.names import target_or_reason

R = TypeVar("R", bound=Request)

_BUDGETS_OF_A_WHOLE_SITE = {"max_pages": 100_000, "max_sitemaps": 50_000, "max_depth": 10}


def _filled(kind: type[R], values: Values) -> R:
    values = _without_secrets_in_urls(values)
    scope, network = options.filled(Scope, values), options.filled(NetworkSettings, values)
    return options.filled(kind, values | {"scope": scope, "network": network})


def _without_secrets_in_urls(values: Values) -> Values:
    """Move the keys in given URLs to the network settings, which put them back in each request."""
    sitemaps, pages = values.get("sitemaps", ()), values.get("pages", ())
    service = values.get("ct_url", "")
    found = (secret for url in (*sitemaps, *pages, service) for secret in secrets.in_query(url))
    return values | {
        "sitemaps": tuple(map(secrets.redacted, sitemaps)),
        "pages": tuple(map(secrets.redacted, pages)),
        "ct_url": secrets.redacted(service) or None,
        "url_secrets": tuple(found),
    }


def request_for(values: Values) -> Request:
    """The request of a command that asks one question, such as `find`."""
    return _filled(Request, values)


def import_request(values: Values) -> ImportRequest:
    if not values.get("output"):
        raise InputError("import needs a run file: add -o RUN")
    if "base_url" in values and not urls.parse(values["base_url"]):
        raise InputError("--base-url is not an http(s) URL")
    if {"first", "last"} & values.keys() and "every" not in values:
        raise InputError("--from and --to need --every month, quarter or year")
    if "max_age" in values and not {"every", "date"} & values.keys():
        raise InputError("--max-age needs --every or --date")
    if WAYBACK in values["archives"]:
        values = _for_wayback(values)
    return _filled(ImportRequest, values | {"profile": Profile.SURVEY})


def _for_wayback(values: Values) -> Values:
    """Check an import from the Wayback Machine, whose further sources are hosts to ask for."""
    named = [source for source in values["archives"] if source != WAYBACK]
    if files := [source for source in named if Path(source).exists()]:
        raise InputError(f"wayback goes with no other source; for a list, write --list {files[0]}")
    hosts = (*values.get("hosts", ()), *named)
    if not hosts and "list_file" not in values:
        raise InputError("name the hosts to ask the Wayback Machine for, or give --list FILE")
    if not ({"first", "every"} <= values.keys() or ("date" in values and "every" not in values)):
        raise InputError("import wayback needs --from YYYY-MM and --every, or one --date")
    for name in {"sample", "cluster", "auth", "headers"} & values.keys():
        raise InputError(f"--{name.removesuffix('s')} does not go with wayback")
    return values | {"archives": (WAYBACK,), "hosts": hosts}


def run_request(given: Values, *, periodic: bool = False) -> RunRequest:
    """Check the options of a run against each other, and fill in what follows from them."""
    values: Values = given | {"profile_chosen": "profile" in given, "periodic": periodic}
    for target in values.get("targets", ()):
        if target.lower().endswith((*LIST_ENDINGS, ".zip")) and Path(target).is_file():
            raise InputError(f"{target} is a file; to audit its domains, write --list {target}")
    if "baseline" in values or "ai" in values:
        values.setdefault("fail_on", "error")
    if "ct_url" in values:
        values["sources"] = (*values.get("sources", ()), "crtsh")
    _refuse_idle_options(values)
    _apply_contract(values)
    _apply_stand_in(values)
    _apply_extent(values, periodic)
    if "auth" in values or "headers" in values:
        _refuse_doubtful_targets(values)
    return _filled(RunRequest, values)


def _refuse_doubtful_targets(values: Values) -> None:
    """With a login, refuse the starter list, and a stray word that may be part of a password."""
    if not {"targets", "list_file"} & values.keys():
        raise InputError("--auth and --header need a target; they are not sent to the starter list")
    for number, target in enumerate(values.get("targets", ()), 1):
        if isinstance(target_or_reason(target), str):
            raise InputError(
                f"target number {number} is not a domain or a URL. If it is part of --auth or "
                "--header, put quotes around that"
            )


def _refuse_idle_options(values: Values) -> None:
    """Refuse what would do nothing: a gate must not pass on a page that we never looked at."""
    profile = values.get("profile", Profile.FULL)
    if values.get("pages") and not profile.reads_pages:
        raise InputError("--page needs --profile full, which examines pages")
    if "page_list" in values and not profile.reads_pages:
        raise InputError("--pages needs --profile full, which examines pages")
    if values.get("render") and not profile.reads_pages:
        raise InputError("--render needs --profile full, which examines pages")
    if values.get("sitemaps") and not profile.reads_sitemaps:
        raise InputError("--sitemap needs --profile discovery or full, which read sitemaps")
    if "registry" in values and not profile.reads_pages:
        raise InputError("--contract needs --profile full, which reads feeds and pages")
    if "stratify" in values and "sample" not in values:
        raise InputError("--stratify needs --sample N, the number to take from each group")
    if "as_of" in values and "registry" not in values:
        raise InputError("--as-of needs --contract")
    if not values.get("site_dir") and _is_for_this_call(values, "hosted_on"):
        raise InputError("--hosted-on needs --site-dir DIR, the built folder to serve")
    if not values.get("render") and _is_for_this_call(values, "browser"):
        raise InputError("--browser needs --render, which runs the pages' scripts")


def _is_for_this_call(values: Values, name: str) -> bool:
    """Whether an option is given, and not by a settings file that serves other calls too."""
    if name not in values:
        return False
    from audit_spider.runs.settings_file import with_defaults  # too slow to load for --help

    settings = with_defaults("run", {"config": values.get("config")}, look_around=False)
    return bool(values[name] != settings.get(name))


def _apply_contract(values: Values) -> None:
    """Read what the registry intends, and take the target from it if there is none."""
    if "registry" in values:
        from audit_spider.tools.contract import recording

        record = values["contract"] = recording.record(values["registry"], values.get("as_of"))
        targets = values.get("targets", ())
        values["targets"] = recording.run_targets(record, targets, "list_file" in values)


def _apply_stand_in(values: Values) -> None:
    folder, preview = values.get("site_dir"), values.get("preview")
    if folder and preview:
        raise InputError("give --site-dir or --preview, not both")
    if folder and not Path(folder).is_dir():
        raise InputError(f"--site-dir {folder} is not a folder")
    if folder:
        first = target_or_reason(next(iter(values.get("targets", ())), ""))
        domain = "" if isinstance(first, str) else first.domain
        values["hosting"] = project.inspect(folder, domain, values.get("hosted_on"))
    if folder or preview:
        values["owner"] = True
        values.setdefault("delay", 0)
        values["base_path"] = urls.folder_of(*values.get("targets", ())[:1], preview or "")


def _apply_extent(values: Values, periodic: bool) -> None:
    """Read the whole site where the user answers for it, unless a sample was asked for."""
    if not values.get("profile", Profile.FULL).reads_pages:
        return
    is_gated = is_gate(values.get("fail_on", "never"), values.get("require_all", False))
    answers_for_it = periodic or is_gated or values.get("owner") or "baseline" in values
    asked = values.get("max_pages")
    if asked == ALL_PAGES or (answers_for_it and asked is None):
        values |= {"whole": True} | _BUDGETS_OF_A_WHOLE_SITE | values
    if values.get("max_pages", 0) > SAMPLE_PAGES or "page_list" in values:
        values.setdefault("max_seconds", NO_TIME_LIMIT)
