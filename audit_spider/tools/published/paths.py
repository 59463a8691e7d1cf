"""Reading a URL as a person would: its segments, their words, and whether it is an article."""

import re
import unicodedata
from urllib.parse import parse_qsl, unquote

from audit_spider.core import urls

_EXTENSION = re.compile(r"\.(?:s?html?|php|aspx?|jsp|md)$")
_SEPARATORS = re.compile(r"[\W_]")
_LANGUAGE = re.compile(
    r"(?:ar|bg|bn|ca|cs|da|de|el|en|es|et|fa|fi|fr|he|hi|hr|hu|id|it|ja|jp|ko|lt|lv|ms|nb|nl|no"
    r"|pl|pt|ro|ru|sk|sl|sr|sv|th|tr|uk|vi|zh)(?:[-_](?:[a-z]{2}|han[st]))?"
)
# Categories nest, so all that lies below one of these is taken for a listing.
_TAXONOMY = re.compile(
    r"(?:product[-_])?(?:tags?|tagged|category|categories)|categorias?|categorías?|cat[eé]gories?"
    r"|kategorien?|etiquetas?|schlagwort|タグ|カテゴリー?|标签|分类"
)
# Articles often live further below these, as in /topics/rust/intro.
_SHALLOW_LISTING = re.compile(r"topics?|authors?|labels?")
_PAGINATION = re.compile(r"(?:^|/)(?:page|paged|seite|pagina|página)[/_-]?\d{1,4}$")
_ARCHIVE = re.compile(r"(?:^|/)(?:archives?|(?:19|20)\d\d/(?:0[1-9]|1[0-2]))$")
_LISTING_PARAMETERS = frozenset({"tag", "tags", "cat", "category", "category_name", "author"})
_PAGING_PARAMETERS = frozenset({"page", "paged", "offset"})
_LANGUAGE_PARAMETERS = frozenset({"lang", "language", "hl", "locale"})
# What WordPress, Yoast and Ghost call the sitemaps of their listing pages.
_LISTING_SITEMAP = re.compile(
    r"/(?:wp-sitemap-(?:taxonomies|users)-[\w-]+|(?:category|post_tag|author)-sitemap\d*"
    r"|sitemap-(?:tags|categories|authors))\.xml(?:\.gz)?$"
)


def folded(text: str) -> str:
    return unicodedata.normalize("NFKC", unquote(text)).casefold()


def segments(path: str) -> list[str]:
    parts = [folded(part).strip() for part in path.split("/") if part]
    if parts:
        parts[-1] = _EXTENSION.sub("", parts[-1])
    return parts[:-1] if parts[-1:] == ["index"] else parts


def parameters(url: urls.Url) -> dict[str, str]:
    query = url.target.partition("?")[2]
    return {folded(name): folded(value) for name, value in parse_qsl(query)} if query else {}


def words(text: str) -> tuple[str, ...]:
    """The words of a text. A vowel sign or a tone mark is part of one, though it is no letter."""
    spaced = _SEPARATORS.sub(lambda m: m[0] if unicodedata.category(m[0])[0] == "M" else " ", text)
    return tuple(spaced.split())


def is_home(url: urls.Url) -> bool:
    """Whether a URL is a home page: `/ja/` is the one in Japanese, but `/?p=17` is an article."""
    parts = segments(url.path)
    root = not parts or (len(parts) == 1 and bool(_LANGUAGE.fullmatch(parts[0])))
    return root and parameters(url).keys() <= _LANGUAGE_PARAMETERS


def listing_kind(url: urls.Url, sitemap: str = "") -> str | None:
    """What the page is, if it is not an article."""
    parts, query = segments(url.path), parameters(url)
    path = "/".join(parts)
    if is_home(url):
        return "the home page"
    paging = (value for name, value in query.items() if name in _PAGING_PARAMETERS)
    if _PAGINATION.search(path) or any(value.isdecimal() for value in paging):
        return "a pagination page"
    if (
        any(map(_TAXONOMY.fullmatch, parts))
        or any(map(_SHALLOW_LISTING.fullmatch, parts[-2:]))
        or (query.keys() & _LISTING_PARAMETERS and not query.keys() & {"p", "id", "slug"})
        or _LISTING_SITEMAP.search(sitemap)
    ):
        return "a tag, category or author page"
    return "an archive page" if _ARCHIVE.search(path) and not query else None
