"""The caches that are known by name."""

from audit_spider.formats.cache.platforms import PLATFORMS
from audit_spider.formats.cache.vendor import OWNER_NAMED, StatusHeader, Vendor, conventional

_CDNS = (
    Vendor(
        "Cloudflare",
        {"cf-cache-status": "", "cf-ray": "", "server": r"^cloudflare$"},
        (conventional("cf-cache-status"),),
        "In Cloudflare, open Caching > Configuration > Custom Purge and enter {url}",
        hides_lifetime=True,
        lifetime_headers=("cdn-cache-control",),
    ),
    Vendor(
        "Sucuri",
        {"x-sucuri-id": "", "x-sucuri-cache": "", "server": r"^sucuri"},
        (StatusHeader("x-sucuri-cache", "hit", "miss|expired|bypass"),),
        "In Sucuri's firewall, open Performance > Clear Cache.",
        hides_lifetime=True,
    ),
    Vendor(
        "Imperva",
        {"x-iinfo": "", "x-cdn": r"^(incapsula|imperva)$"},
        (
            StatusHeader(
                "x-iinfo", r".* [a-z0-9]c[a-z]{2}( .*)?", r".* [a-z0-9][nv][a-z]{2}( .*)?", None
            ),
        ),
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
            "server-timing": r"(^|, *)(cdn-cache|ak_p) *;",
        },
        (
            StatusHeader(
                "akamai-cache-status",
                r"(hit|hitstale)( from .*)?",
                r"(refreshhit|miss|notcacheable)( from .*)?",
                client_first=True,
            ),
            StatusHeader(
                "server-timing",
                r'.*desc="?hit.*',
                r'.*desc="?(miss|revalidate).*',
                about=r"^cdn-cache *;",
            ),
            *(
                StatusHeader(
                    header,
                    r"tcp_(mem_|ims_|negative_|refresh_fail_)?hit( .*)?",
                    r"tcp_(refresh_hit|refresh_miss|miss)( .*)?",
                )
                for header in ("x-cache", "x-cache-remote")
            ),
        ),
        "Use Akamai's Fast Purge:",
        "akamai purge invalidate {url}",
        hides_lifetime=True,
    ),
    Vendor(
        "CloudFront",
        {"x-cache": r"from cloudfront", "x-amz-cf-id": "", "via": r"\(cloudfront\)"},
        (StatusHeader("x-cache", r"hit from cloudfront", r"(miss|refreshhit) from cloudfront"),),
        "Invalidate it in CloudFront, with your distribution's ID:",
        "aws cloudfront create-invalidation --distribution-id ID --paths {path}",
    ),
    Vendor(
        "Azure Front Door",
        {"x-azure-ref": ""},
        (
            StatusHeader(
                "x-cache",
                r"tcp_(remote_|partial_)?hit",
                r"tcp_miss|private_nostore|config_nocache|revalidated_hit",
            ),
        ),
        "Purge it in Azure Front Door, adding your profile and endpoint:",
        "az afd endpoint purge --content-paths {path}",
    ),
    Vendor(
        "Bunny",
        {"cdn-pullzone": "", "cdn-requestid": "", "cdn-cache": "", "server": r"^bunnycdn"},
        (conventional("cdn-cache"), StatusHeader("perma-cache", "hit", "miss")),
        "In bunny.net, open Purge and enter {url}",
    ),
    Vendor(
        "Gcore",
        {"x-id": r"-gc\d+$", "x-id-fe": r"-gc\d+$"},
        (conventional("cache"),),
        "In Gcore's portal, open CDN > Purge and enter {path}",
    ),
    Vendor(
        "Fastly",
        {"x-served-by": r"(^|, *)cache-[\w-]+", "x-fastly-request-id": ""},
        (StatusHeader("x-cache", r"hit(-.*)?", r"(miss|pass)(-.*)?"),),
        "Purge it in Fastly:",
        "fastly service purge --url {url}",
        lifetime_headers=("surrogate-control",),
    ),
    Vendor(
        "Google Cloud CDN",
        {"via": r"(^|, *)1\.1 google($|,)"},
        tuple(map(conventional, OWNER_NAMED)),
        "Invalidate it in Google Cloud CDN, with your URL map's name:",
        "gcloud compute url-maps invalidate-cdn-cache URL_MAP --path {path}",
    ),
)
_SERVER_SOFTWARE = (
    Vendor(
        "Apache Traffic Server",
        {"via": r"apachetrafficserver", "server": r"^ats(/|$)"},
        (
            StatusHeader(
                "via",
                r".*apachetrafficserver.*\[(u.)?c[hr].*",
                r".*apachetrafficserver.*\[(u.)?c([ma]|s ?s[ns]).*",
                about="apachetrafficserver",
            ),
            StatusHeader("x-cache", r"hit-fresh|hit-stale", r"miss|skipped"),
        ),
        "From an address that Traffic Server allows, run:",
        "curl -X PURGE {url}",
    ),
    Vendor(
        "Varnish",
        {"x-varnish": "", "via": r"\(varnish"},
        (StatusHeader("x-varnish", r"\d+ \d+", r"\d+"),),
        "On the Varnish server, run:",
        "varnishadm ban req.url == {path}",
    ),
    Vendor(
        "LiteSpeed",
        {"x-litespeed-cache": "", "x-qc-cache": ""},
        (
            StatusHeader("x-litespeed-cache", r"hit(,.*)?", "miss", None),
            StatusHeader("x-qc-cache", "hit", "miss"),
        ),
        "In the LiteSpeed Cache plug-in, choose Toolbox > Purge.",
    ),
    Vendor(
        "Drupal",
        {"x-drupal-cache": "", "x-drupal-dynamic-cache": ""},
        (conventional("x-drupal-cache"), conventional("x-drupal-dynamic-cache")),
        "In Drupal, open Configuration > Performance and clear all caches, or run:",
        "drush cache:rebuild",
    ),
    Vendor(
        "Next.js",
        {"x-nextjs-cache": ""},
        (conventional("x-nextjs-cache"),),
        "Build and deploy the Next.js site again, or have it call revalidatePath for {path}",
    ),
    Vendor(
        "WP Super Cache",
        {"x-wp-super-cache": ""},
        (StatusHeader("x-wp-super-cache", "served .*", "miss"),),
        "In WordPress, open Settings > WP Super Cache and choose Delete Cache.",
    ),
    Vendor(
        "WP Rocket",
        {"x-rocket-nginx-serving-static": ""},
        (StatusHeader("x-rocket-nginx-serving-static", "hit|yes", "miss|bypass|no"),),
        "In WordPress, choose WP Rocket > Clear and Preload Cache.",
    ),
)

VENDORS = (*_CDNS, *PLATFORMS, *_SERVER_SOFTWARE)
"""From the outermost in a usual stack to the innermost."""
