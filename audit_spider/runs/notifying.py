"""Sending news through Apprise, once to each destination, however many calls that takes."""

import dataclasses
import hashlib
import json
import logging
import secrets
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Self

from audit_spider.core import errors, outputs
from audit_spider.core.errors import InputError
from audit_spider.report.alerts import Message, News, Urgency, compose

_KINDS = {Urgency.DOWN: "failure", Urgency.ERROR: "failure", Urgency.RECOVERED: "success"}


class Destination:
    """An Apprise URL. It holds a secret, so it is known only by its place and its service."""

    def __init__(self, url: str, number: int) -> None:
        with errors.needing("notify", "--notify"):
            import apprise

        logging.getLogger("apprise").propagate = False  # its log lines may quote the URL
        service = apprise.Apprise.instantiate(url)
        if service is None:
            raise InputError(
                f"--notify URL number {number} is not one that Apprise can use. "
                "They look like slack://TOKEN/CHANNEL, mailtos://USER:PASSWORD@HOST or jsons://HOST"
            )
        self.name = f"--notify URL number {number} ({service.service_name})"
        self._url = url
        self._sender = apprise.Apprise(service)

    def mark(self, salt: str) -> str:
        """Tells it from other destinations in a file, without giving its secret away."""
        return hashlib.pbkdf2_hmac("sha256", self._url.encode(), salt.encode(), 100_000).hex()[:16]

    def send(self, message: Message) -> bool:
        kind = _KINDS.get(message.urgency, "warning")
        return bool(self._sender.notify(message.body, message.title, kind, body_format="text"))


@dataclass
class _Waiting:
    day: str
    news: list[News]
    delivered_to: list[str] = field(default_factory=list)


@dataclass
class Outbox:
    """The file that remembers, from one call to the next, what has been told."""

    path: Path
    last_run: str | None = None  # the name of the latest run whose news was taken in
    salt: str = field(default_factory=lambda: secrets.token_hex(8))
    waiting: list[_Waiting] = field(default_factory=list)

    @classmethod
    def load(cls, path: Path) -> Self:
        is_ours = partial(outputs.starts_with, pattern=rb'\A\{\s*"last_run"|\A\0')
        outputs.refuse_foreign(path, is_ours, "Move it, or keep the runs in another folder")
        try:
            kept = json.loads(path.read_text(encoding="utf-8"))
            waiting = [
                _Waiting(one["day"], list(map(News._make, one["news"])), one["delivered_to"])
                for one in kept["waiting"]
            ]
            return cls(path, kept["last_run"], kept["salt"], waiting)
        except FileNotFoundError:
            return cls(path)
        except (ValueError, KeyError, TypeError):
            print(f"{path} is damaged; alerts that waited in it are lost.", file=sys.stderr)
            return cls(path)

    def save(self) -> None:
        waiting = [dataclasses.asdict(one) for one in self.waiting]
        kept = {"last_run": self.last_run, "salt": self.salt, "waiting": waiting}
        outputs.write_text(self.path, json.dumps(kept, indent=1) + "\n")

    def add(self, day: str, news: list[News]) -> None:
        if news:
            self.waiting.append(_Waiting(day, news))

    def deliver(self, destinations: Sequence[Destination], today: str, footer: str) -> bool:
        """Send each destination what it lacks, in one message. False if any of them failed."""
        if not destinations or not self.waiting:
            return True
        marks = {destination.mark(self.salt): destination for destination in destinations}
        for mark, destination in marks.items():
            due = [one for one in self.waiting if mark not in one.delivered_to]
            news = [item for one in due for item in _dated(one, today)]
            if news and not destination.send(compose(news, footer)):
                print(
                    f"Error: delivery of the alert to {destination.name} failed. "
                    "The next call tries again.",
                    file=sys.stderr,
                )
                continue
            for one in due:
                one.delivered_to.append(mark)
            self.save()
        self.waiting = [one for one in self.waiting if not marks.keys() <= set(one.delivered_to)]
        self.save()
        return not self.waiting


def _dated(waiting: _Waiting, today: str) -> list[News]:
    if waiting.day == today:
        return waiting.news
    return [item._replace(text=f"(On {waiting.day}) {item.text}") for item in waiting.news]
