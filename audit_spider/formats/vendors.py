"""What each cache's headers mean, as data. `cache.py` applies it."""

from enum import StrEnum
from typing import NamedTuple


class Source(StrEnum):
    """Where one tier says that its answer came from."""

    STORED = "stored"  # its own store, fresh or expired
    UPSTREAM = "upstream"  # fetched from the next tier, or confirmed by it
    UNCLEAR = "unclear"


class Status(NamedTuple):
    """A header with one value a tier. The patterns match a whole value, in lower case."""

    header: str
    stored: str
    upstream: str
    separator: str | None = ","
    client_first: bool = False


class Vendor(NamedTuple):
    name: str
    signs: dict[str, str]  # header -> pattern to search for; any one identifies the product
    statuses: tuple[Status, ...]
    purge: str
    hides_lifetime: bool = False  # its own lifetime is not the one that the client sees
    lifetime_headers: tuple[str, ...] = ()  # read before Cache-Control


_FASTLY = (Status("x-cache", r"hit(-.*)?", r"(miss|pass)(-.*)?"),)
_CONVENTIONAL = r"hit|stale|updating", r"miss|expired|bypass|revalidated"

# Listed from the outermost in a usual stack to the innermost.
VENDORS = (
    Vendor(
        "Cloudflare",
        {"cf-cache-status": "", "cf-ray": "", "server": r"^cloudflare$"},
        (Status("cf-cache-status", _CONVENTIONAL[0], _CONVENTIONAL[1] + "|dynamic"),),
        "In Cloudflare, open Caching > Configuration > Custom Purge and enter {url}",
        hides_lifetime=True,
        lifetime_headers=("cdn-cache-control",),
    ),
    Vendor(
        "Sucuri",
        {"x-sucuri-id": "", "x-sucuri-cache": "", "server": r"^sucuri"},
        (Status("x-sucuri-cache", "hit", "miss|expired|bypass"),),
        "In Sucuri's firewall, open Performance > Clear Cache",
        hides_lifetime=True,
    ),
    Vendor(
        "Imperva",
        {"x-iinfo": "", "x-cdn": r"^(incapsula|imperva)$"},
        (Status("x-iinfo", r".* [a-z0-9]c[a-z]{2}( .*)?", r".* [a-z0-9][nv][a-z]{2}( .*)?", None),),
        "In Imperva, open the site's Cache settings and purge the resource {path}",
    ),
    Vendor(
        "Akamai",
        {
            "akamai-cache-status": "",
            "akamai-grn": "",
            "server": r"^akamaighost",
            "x-cache": r"akamai",
            "x-cache-remote": "",
        },
        (
            Status(
                "akamai-cache-status",
                r"(hit|hitstale)( from .*)?",
                r"(refreshhit|miss|notcacheable)( from .*)?",
                client_first=True,
            ),
            *(
                Status(
                    header,
                    r"tcp_(mem_|ims_|negative_|refresh_fail_)?hit( .*)?",
                    r"tcp_(refresh_hit|refresh_miss|miss)( .*)?",
                )
                for header in ("x-cache", "x-cache-remote")
            ),
        ),
        "Use Akamai's Fast Purge: akamai purge invalidate {url}",
        hides_lifetime=True,
    ),
    Vendor(
        "CloudFront",
        {"x-cache": r"from cloudfront", "x-amz-cf-id": "", "via": r"\(cloudfront\)"},
        (Status("x-cache", r"hit from cloudfront", r"(miss|refreshhit) from cloudfront"),),
        "aws cloudfront create-invalidation --distribution-id ID --paths {path}",
    ),
    Vendor(
        "Azure Front Door",
        {"x-azure-ref": ""},
        (
            Status(
                "x-cache",
                r"tcp_(remote_|partial_)?hit",
                r"tcp_miss|private_nostore|config_nocache|revalidated_hit",
            ),
        ),
        "az afd endpoint purge --content-paths {path}, with your profile and endpoint",
    ),
    Vendor(
        "Bunny",
        {"cdn-pullzone": "", "cdn-requestid": "", "cdn-cache": "", "server": r"^bunnycdn"},
        (Status("cdn-cache", *_CONVENTIONAL), Status("perma-cache", "hit", "miss")),
        "In bunny.net, open Purge and enter {url}",
    ),
    Vendor(
        "Vercel",
        {"x-vercel-id": "", "x-vercel-cache": "", "server": r"^vercel$"},
        (Status("x-vercel-cache", "hit|prerender|stale", "miss|bypass|revalidated"),),
        "Deploy again, or run: vercel cache purge",
        hides_lifetime=True,
        lifetime_headers=("cdn-cache-control",),
    ),
    Vendor(
        "Netlify",
        {"x-nf-request-id": "", "server": r"^netlify$", "cache-status": r'"netlify '},
        (),
        "Deploy again, which clears Netlify's cache",
        hides_lifetime=True,
        lifetime_headers=("cdn-cache-control",),
    ),
    Vendor(
        "GitHub Pages",
        {"x-github-request-id": "", "server": r"^github\.com$"},
        _FASTLY,
        "GitHub Pages has no purge: deploy again, or wait about ten minutes",
    ),
    Vendor(
        "Fastly",
        {"x-served-by": r"(^|, *)cache-[\w-]+", "x-fastly-request-id": ""},
        _FASTLY,
        "fastly purge --url {url}",
        lifetime_headers=("surrogate-control",),
    ),
    Vendor(
        "Google Cloud CDN",
        {"via": r"(^|, *)1\.1 google($|,)"},
        (),
        "gcloud compute url-maps invalidate-cdn-cache URL_MAP --path {path}",
    ),
    Vendor(
        "Apache Traffic Server",
        {"via": r"apachetrafficserver", "server": r"^ats(/|$)"},
        (
            Status(
                "via",
                r".*apachetrafficserver.*\[(u.)?c[hr].*",
                r".*apachetrafficserver.*\[(u.)?c([ma]|s ?s[ns]).*",
            ),
            Status("x-cache", r"hit-fresh|hit-stale", r"miss|skipped"),
        ),
        "curl -X PURGE {url}, from an address that Traffic Server allows",
    ),
    Vendor(
        "Varnish",
        {"x-varnish": "", "via": r"\(varnish"},
        (Status("x-varnish", r"\d+ \d+", r"\d+"),),
        "varnishadm ban req.url == {path}",
    ),
    Vendor(
        "LiteSpeed",
        {"x-litespeed-cache": "", "x-qc-cache": ""},
        (
            Status("x-litespeed-cache", r"hit(,.*)?", "miss", None),
            Status("x-qc-cache", "hit", "miss"),
        ),
        "In the LiteSpeed Cache plug-in, choose Toolbox > Purge",
    ),
)

NGINX_PURGE = "Delete the entry from nginx's proxy_cache_path, or use proxy_cache_purge"

# nginx and Cloud CDN report in a header that the owner names. These are the usual names.
OWNER_NAMED = tuple(
    Status(
        header,
        r"(tcp_(mem_)?)?(hit|stale|updating|cached)([ :-].*)?",
        r"(tcp_)?(miss|expired|bypass|revalidated|pass|uncacheable|disabled)([ :-].*)?",
    )
    for header in (
        *("x-cache", "x-cache-status", "x-proxy-cache", "x-nginx-cache", "x-fastcgi-cache"),
        *("x-cdn-cache", "x-cdn-cache-status", "cdn-cache-status", "cache-status"),
    )
)
