"""From a user's choices to the request for a run. The command and the Python API share it."""

import dataclasses
from pathlib import Path
from typing import Any

from audit_spider.core.config import Config
from audit_spider.core.errors import InputError
from audit_spider.core.model import Profile
from audit_spider.runs.request import RunRequest, folder_of

_PAGES_OF_A_FOLDER = 10_000
_SETTINGS = frozenset(field.name for field in dataclasses.fields(Config))


def request_for(choices: dict[str, Any]) -> RunRequest:
    """`choices` are named as the fields of RunRequest and Config. None means the default."""
    given = {name: value for name, value in choices.items() if value is not None and value != ()}
    profile_chosen = "profile" in given
    if profile_chosen:
        given["profile"] = Profile(given["profile"])
    _apply_contract(given)
    _apply_stand_in(given)
    _refuse_idle_choices(given)
    settings = {name: given.pop(name) for name in _SETTINGS & given.keys()}
    return RunRequest(Config(**settings), profile_chosen=profile_chosen, **given)


def _apply_contract(given: dict[str, Any]) -> None:
    """Replace the registry with what it intends, and take the target from it if there is none."""
    day = given.pop("as_of", None)
    if "contract" not in given:
        if day:
            raise InputError("--as-of needs --contract")
        return
    from audit_spider.tools.contract import recording

    if given.get("profile", Profile.FULL) is not Profile.FULL:
        raise InputError("--contract needs --profile full, which reads feeds and pages")
    record = given["contract"] = recording.record(given["contract"], day)
    given["targets"] = recording.run_targets(record, given.get("targets", ()), "list_file" in given)


def _apply_stand_in(given: dict[str, Any]) -> None:
    folder, preview = given.get("site_dir"), given.get("preview")
    if folder and preview:
        raise InputError("give --site-dir or --preview, not both")
    if folder and not Path(folder).is_dir():
        raise InputError(f"--site-dir {folder} is not a folder")
    if folder:
        given.setdefault("max_pages", _PAGES_OF_A_FOLDER)
    if folder or preview:
        given["owner"] = True
        given.setdefault("delay", 0)
        given["base_path"] = folder_of(*given.get("targets", ())[:1], preview or "")


def _refuse_idle_choices(given: dict[str, Any]) -> None:
    """A gate must not pass on a page that its user pinned and we never looked at."""
    profile = given.get("profile", Profile.FULL)
    if "pages" in given and profile is not Profile.FULL:
        raise InputError("--page needs --profile full, which examines pages")
    if "sitemaps" in given and profile is Profile.SURVEY:
        raise InputError("--sitemap needs --profile discovery or full, which read sitemaps")
    has_targets = "targets" in given or "list_file" in given
    if ("auth" in given or "headers" in given) and not has_targets:
        raise InputError("--auth and --header need a target; they are not sent to the starter list")
