"""The pages of a built folder that no list and no link led to."""

import os
import re
from collections.abc import Callable, Iterator
from urllib.parse import quote

from audit_spider.core import folders, urls
from audit_spider.site.view import Site

# A host shows it for any missing URL, so it is no page, and its own address means nothing.
_ERROR_PAGE = re.compile(r"(?:^|/)(?:404|_?not-found)(?:/index)?\.html$")


def pages_not_among(site: Site, is_known: Callable[[str], bool]) -> Iterator[str]:
    """The comparable URL of each HTML file that no known URL stands for."""
    assert site.scope.site_dir
    for name in folders.files_in(site.scope.site_dir):
        if name.endswith((".html", ".htm")) and not _ERROR_PAGE.search(name):
            path = quote(os.fsencode(name), safe="/!$&'()*+,;=:@[]|")
            url = urls.comparable(site.target.front_page + path)
            spellings = [url, url.removesuffix(".html")]
            if url.endswith("/index.html"):
                folder = url.removesuffix("index.html")
                spellings = [folder, folder.removesuffix("/"), *spellings]
            if not any(map(is_known, spellings)):
                yield spellings[0]
