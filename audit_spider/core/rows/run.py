"""What a run was given, what it asked, what it left out and what it found."""

from typing import Annotated, NamedTuple

from audit_spider.core.rows.kinds import Domain, Time, Word


class TargetRow(NamedTuple):
    """One row per entry of the input."""

    domain: Annotated[str | None, "The host of the entry, in lower case and punycode"]
    input: Annotated[str, "The entry as written"]
    rank: Annotated[int | None, "Its rank, if the list has one"]
    state: Annotated[Word, "done, pending, invalid or duplicate"]
    line: Annotated[int, "Its line in the list"]
    reason: Annotated[str | None, "Why it is invalid or a duplicate"]
    attributes: Annotated[str | None, "The list's other columns, as a JSON object"]


class RequestRow(NamedTuple):
    """One row per request, sent or not."""

    domain: Domain
    purpose: Annotated[
        Word, "robots, sitemap, home, page, feed, llms, control, probe, repeat, origin and so on"
    ]
    wanted: Annotated[str, "The URL that was wanted"]
    url: Annotated[str, "The URL of this hop"]
    step: Annotated[Word, "first, redirect, retry, or the fallback: www or http"]
    at: Annotated[Time, "When it was asked"]
    sent: Annotated[bool, "False if it was skipped, or an earlier answer was used"]
    status: Annotated[int | None, "The HTTP status"]
    reason: Annotated[Word | None, "Why there is no response, or only part of one"]
    detail: Annotated[str | None, "More on the reason"]
    headers: Annotated[str | None, "The response headers as JSON pairs, without cookie values"]
    size: Annotated[int | None, "The bytes of the body as sent"]
    peer: Annotated[str | None, "The address that answered"]
    digest: Annotated[str | None, "The hash of the body, equal for equal bodies"]


class CutRow(NamedTuple):
    """One row per kind of thing that was left out."""

    domain: Domain
    what: Annotated[str, "What was left out, and by which budget"]
    count: Annotated[int, "How many"]  # type: ignore[assignment]
    kind: Annotated[Word, "The same as a fixed word, for programs"]


class FindingRow(NamedTuple):
    """One row per check and subject."""

    domain: Domain
    check: Annotated[Word, "The check's id"]
    subject: Annotated[str, "A URL or a host"]
    outcome: Annotated[Word, "fail or unknown"]
    severity: Annotated[Word, "error, warning or info"]
    message: Annotated[str, "The evidence"]
    fix: Annotated[str | None, "What to do; null where the check's general advice applies"]
    document: Annotated[str | None, "The file in which it shows, if that is not the subject"]
    line: Annotated[int | None, "The line in that file"]
    ignored: Annotated[str | None, "The reason from the settings file, if it is ignored"]
    cause: Annotated[Word | None, "The id of the check whose finding explains this one"]
    host: Annotated[
        str | None, "The sibling host whose file it is about; null for the target's own"
    ]
    paste: Annotated[str | None, "The end of the fix, if that is a line or a command to copy"]
