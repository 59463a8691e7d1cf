"""Records from the rows of a table or of a typed list."""

import re
from collections.abc import Iterator
from itertools import chain

from audit_spider.core import urls
from audit_spider.targets import headings
from audit_spider.targets.columns import TableLayout, cell_at, is_name
from audit_spider.targets.delimited import Row, sample_of
from audit_spider.targets.passwords import as_attribute
from audit_spider.targets.records import Record, SiteFinder, parse_rank

_SEPARATORS = re.compile(r"[\s,;|]+")


def domain_records(
    rows: Iterator[Row], find_site: SiteFinder, column: str | None
) -> Iterator[Record]:
    layout, rows = _laid_out(rows, find_site, column)
    if not layout or not layout.rows:
        return
    if column is None and not layout.header and _is_typed(layout, find_site):
        for line, cells in rows:
            for name in _names_in(cells, find_site):
                yield Record(line, name, None, {})
        return
    domain = layout.domain_column(column)
    ranking = layout.rank_column(domain)
    others = [
        (index, layout.label(index))
        for index in range(layout.width)
        if index not in (domain, ranking) and not headings.names_private(layout.heading(index))
    ]
    for line, cells in rows:
        cells += [""] * (layout.width - len(cells))
        attributes = {label: value for i, label in others if (value := as_attribute(cells[i]))}
        rank = None if ranking is None else parse_rank(cells[ranking])
        if ranking is not None and rank is None and (value := as_attribute(cells[ranking])):
            attributes[layout.label(ranking)] = value
        yield Record(line, cells[domain], rank, attributes)


def sibling_records(rows: Iterator[Row], find_site: SiteFinder) -> Iterator[Record]:
    layout, rows = _laid_out(rows, find_site, None)
    if not layout:
        return
    owner_column, host_column = _sibling_columns(layout)
    for line, cells in rows:
        if owner_column is not None:
            owner = cell_at(cells, owner_column) or None
            hosts = _names_in([cell_at(cells, host_column)], find_site)
        elif layout.header or host_column:
            owner, hosts = None, _names_in([cell_at(cells, host_column)], find_site)
        else:
            owner, hosts = _assignment(cells, find_site)
        for host in hosts:
            yield Record(line, host, None, {}, owner)


def _laid_out(
    rows: Iterator[Row], find_site: SiteFinder, column: str | None
) -> tuple[TableLayout | None, Iterator[Row]]:
    """The layout, and the rows of data."""
    sample = sample_of(rows)
    if not sample:
        return None, rows
    layout = TableLayout(sample, find_site, column)
    data: Iterator[Row] = chain(sample[layout.first_data_row :], rows)
    if layout.header:  # files that were joined repeat it
        data = (row for row in data if row[1] != layout.header)
    return layout, data


def _is_typed(layout: TableLayout, find_site: SiteFinder) -> bool:
    """Whether there are no real columns: just a name, or a run of names, on each line."""
    filled = [[cell for cell in cells if cell] for cells in layout.rows]
    widths = {len(cells) for cells in filled}
    only_names = all(is_name(find_site(cell)) for cells in filled for cell in cells)
    lone_names = sum(len(cells) == 1 and bool(find_site(cells[0])) for cells in filled)
    if widths == {1} or lone_names > sum(len(cells) > 1 for cells in filled):
        return True
    return only_names and (len(widths) > 1 or len(filled) == 1)


def _names_in(cells: list[str], find_site: SiteFinder) -> list[str]:
    """The names on one line: one as a rule, at times several, or one followed by a remark."""
    text = " ".join(filter(None, cells))
    words = [word for word in _SEPARATORS.split(text) if word]
    if len(words) < 2 or not is_name(find_site(words[0])):
        return [text]
    if all(is_name(find_site(word)) for word in words):
        return words
    return [text if find_site(text) else words[0]]


def _sibling_columns(layout: TableLayout) -> tuple[int | None, int]:
    """The column of targets, if a header shows one, and the column of hosts."""
    columns = layout.site_columns() or [0]
    columns = [i for i in columns if not headings.points_elsewhere(layout.heading(i))] or columns
    if not layout.header or len(columns) == 1:
        return None, columns[0]
    hosts = [i for i in columns if headings.names_sibling(layout.heading(i))]
    owners = [i for i in columns if headings.names_owner(layout.heading(i))]
    if hosts:
        return next((i for i in owners or columns if i < hosts[-1] or owners), None), hosts[-1]
    # In "name,type,target" the target is a DNS record's, not ours.
    return (columns[0], columns[1]) if columns[1] == columns[0] + 1 else (None, columns[0])


def _assignment(cells: list[str], find_site: SiteFinder) -> tuple[str | None, list[str]]:
    """Reads `target,host,...`. In `host,address,source` nothing is assigned."""
    first, *rest = [word for cell in cells for word in _SEPARATORS.split(cell) if word] or [""]
    owner, second = find_site(first), find_site(rest[0]) if rest else None
    if (
        "." not in first.strip(".")
        or not second
        or (second.bare and urls.is_address(second.domain))
    ):
        return None, [first if is_name(owner) else cells[0] or first]
    hosts = [word for word in rest if find_site(word)]
    if owner and urls.registrable(owner.domain) == urls.registrable(second.domain):
        is_parent = second.domain.endswith("." + owner.domain.removeprefix("www."))
        if not is_parent:  # just several hosts on a line
            return None, [first, *hosts]
    return first, hosts
