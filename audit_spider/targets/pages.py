"""Reads records from a list of one site's pages, or from an analytics or crawler export."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from audit_spider.core import urls
from audit_spider.core.model import Target
from audit_spider.targets import headings
from audit_spider.targets.delimited import SAMPLE_ROWS, Row, sample_of
from audit_spider.targets.files import UnreadableError
from audit_spider.targets.json_lists import as_text, names_of
from audit_spider.targets.names import target_or_reason, unwrapped
from audit_spider.targets.passwords import without_secrets
from audit_spider.targets.records import Record, parse_rank
from audit_spider.targets.tables import cell_at, find_header

_PAGE_CELL = re.compile(r'(?:^|[,;|\t"])(?:https?://|/)')
_NOT_ONE_URL = re.compile(r"[\x00-\x1f]|^[^?]*[ ,;|]https?://")
_SOME_SITE = Target("", "", bare=False)  # a path does not say whose it is


def page_url(text: str) -> str | None:
    """The absolute URL or the path that a cell names, as written but without a login."""
    text = unwrapped(text)
    if _NOT_ONE_URL.search(text):
        return None
    if urls.parse(text) or (text.startswith("/") and not text.startswith("//")):
        return text
    text, site = text.removeprefix("//"), target_or_reason(text)
    if isinstance(site, str) or not urls.parse(f"https://{text}"):
        return None
    is_site = urls.is_plausible_name(site.domain) or site.domain == "localhost"  # not about.html
    return f"https://{text}" if is_site or (urls.is_address(site.domain) and "/" in text) else None


def score(lines: list[str]) -> float:
    """Rate a file or sheet by its number and share of pages. A search query may be a URL too."""
    return sum(bool(_PAGE_CELL.search(line)) for line in lines) ** 2 / max(len(lines), 1)


def is_plain_list(head: str) -> bool:
    """Whether each line is one URL, so that a comma or semicolon in a line belongs to its URL."""
    lines = [line.strip() for line in head.splitlines()[:SAMPLE_ROWS] if not line.startswith("#")]
    parted = {line for line in lines if re.search(r"[,;|\t]", line)}
    return all(map(page_url, parted)) and any(map(page_url, set(lines) - parted))


def from_rows(rows: Iterator[Row]) -> Iterator[Record]:
    if not (sample := sample_of(rows)):
        return
    head = [cells for _, cells in sample]
    header, start = find_header(
        head, lambda c: _SOME_SITE if page_url(c) else None, None, _is_known
    )
    if not head[start:]:
        return
    indexes = range(max(map(len, head)))
    column = _page_column(
        [(cell_at(header, i), [cell_at(cells, i) for cells in head[start:]]) for i in indexes]
    )
    if column is None:
        shown = ", ".join(repr(without_secrets(text)[:50]) for text in header[:10])
        raise UnreadableError("no column holds URLs or paths" + (shown and f"; it has {shown}"))
    traffic = headings.traffic_column(*header)
    for line, cells in chain(sample[start:], rows):
        if cells == header:
            traffic = None  # Analytics writes the second period of a comparison as a second table
        elif not header and all(map(page_url, cells)):
            yield from (Record(line, cell) for cell in cells)
        else:
            yield Record(line, cell_at(cells, column), traffic=_count(cells, traffic))


def from_json(items: Iterator[tuple[int, Any]]) -> Iterator[Record]:
    records = (record for line, item in items for record in _from_item(line, item))
    head = list(islice(records, SAMPLE_ROWS))
    if head and not any(page_url(record.text) for record in head):
        raise UnreadableError("no field of its JSON holds URLs or paths")
    yield from chain(head, records)


def _from_item(line: int, item: Any) -> Iterator[Record]:
    if not isinstance(item, dict):
        yield item if isinstance(item, Record) else Record(line, as_text(item))
        return
    fields = [(key, names_of(value)) for key, value in item.items()]
    column, traffic = _page_column(fields), headings.traffic_column(*item)
    lists = [value for value in item.values() if isinstance(value, list)]
    wrapped = [inner for value in lists for inner in value if isinstance(inner, dict)]
    if wrapped and (column is None or not headings.names_page(fields[column][0])):
        for inner in wrapped:  # {"rows": [{...}, ...]}
            yield from _from_item(line, inner)
        return
    count = _count([cell_at(texts, 0) for _, texts in fields], traffic)
    for text in [""] if column is None else fields[column][1]:
        yield Record(line, text, traffic=count)


def _is_known(cell: str) -> bool:
    is_traffic = headings.traffic_column(cell) is not None
    return is_traffic or headings.is_known(cell) or (headings.names_page(cell) and "/" not in cell)


def _page_column(columns: list[tuple[str, list[str]]]) -> int | None:
    """The first column of pages. One that is headed as such wins, and bare host names lose."""
    found = []
    for index, (heading, cells) in enumerate(columns):
        pages, is_named = list(filter(page_url, cells)), headings.names_page(heading)
        is_mostly_pages = 2 * len(pages) >= sum(map(bool, cells))
        if pages and (is_named or is_mostly_pages or not heading):
            found.append((not is_named, "/" not in "".join(pages), not is_mostly_pages, index))
    return min(found)[-1] if found else None


def _count(cells: list[str], column: int | None) -> int | None:
    return None if column is None else parse_rank(cell_at(cells, column))
