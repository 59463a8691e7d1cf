"""The known cache products: what their headers mean, and how an owner purges each."""

from enum import StrEnum
from typing import NamedTuple


class Provenance(StrEnum):
    """Where one layer says that its answer came from."""

    STORED = "stored"  # its own store, fresh or expired
    UPSTREAM = "upstream"  # fetched from the next layer, or confirmed by it
    UNCLEAR = "unclear"


class StatusHeader(NamedTuple):
    """A header with one value a layer. The patterns match a whole value, in lower case."""

    header: str
    stored: str
    upstream: str
    separator: str | None = ","
    client_first: bool = False
    about: str = ""  # if the header also carries other things, the values that contain this


class Vendor(NamedTuple):
    name: str
    signs: dict[str, str]  # header -> pattern to search for; any one identifies the product
    statuses: tuple[StatusHeader, ...]
    purge: str  # what the owner does; here and in `command`, {url} and {path} are filled in
    command: str | None = None
    runs_on: tuple[str, ...] = ()  # products whose account is this platform's, not the owner's
    hides_lifetime: bool = False  # its own lifetime is not the one that the client sees
    lifetime_headers: tuple[str, ...] = ()  # read before Cache-Control


def conventional(header: str) -> StatusHeader:
    """Describe a header that uses nginx's status words, with or without details after them."""
    return StatusHeader(
        header,
        r"(tcp_(mem_)?)?(hit|stale|updating|cached)([ :;(_-].*)?",
        r"(tcp_)?(miss|expired|bypass|revalidated|pass|dynamic|uncacheable|disabled)([ :;(_-].*)?",
    )


UNNAMED = Vendor(
    "unnamed cache",
    {},
    (),
    "Purge this URL from the cache of your web host, server or caching plug-in.",
)
NGINX = Vendor(
    "nginx",
    {},
    (),
    "Purge this URL from nginx's cache: use your host's or plug-in's purge button, "
    "or delete its file from the cache's folder.",
)
OWNER_NAMED = (
    *("x-cache", "x-cache-status", "x-proxy-cache", "x-nginx-cache", "x-fastcgi-cache"),
    *("x-cdn-cache", "x-cdn-cache-status", "cdn-cache-status", "cache-status"),
)
"""The usual names of the status header that owners of nginx and Google Cloud CDN choose."""


_ON_FASTLY = ("Fastly", "Varnish", UNNAMED.name)
_ON_CLOUDFLARE = ("Cloudflare", UNNAMED.name)


def _publish_again(platform: str) -> str:
    """The advice for a platform whose own way to purge we do not know."""
    return (
        f"Publish the change again. If the copy stays, clear the cache in {platform} "
        "if it lets you, or else ask its support."
    )


def _on_cloudflare(
    name: str, signs: dict[str, str], purge: str = "", runs_on: tuple[str, ...] = _ON_CLOUDFLARE
) -> Vendor:
    """Describe a platform whose only cache is its own account at Cloudflare."""
    return Vendor(
        name,
        signs,
        (),
        purge or _publish_again(name),
        runs_on=runs_on,
        hides_lifetime=True,
        lifetime_headers=("cdn-cache-control",),
    )


_PLATFORMS = (
    Vendor(
        "Hostinger",
        {"x-hcdn-cache-status": "", "server": r"^hcdn$"},
        (conventional("x-hcdn-cache-status"),),
        "In Hostinger's hPanel, open Performance > CDN and flush the cache.",
    ),
    Vendor(
        "Vercel",
        {"x-vercel-id": "", "x-vercel-cache": "", "server": r"^vercel$"},
        (StatusHeader("x-vercel-cache", "hit|prerender|stale", "miss|bypass|revalidated"),),
        "Deploy again, or run:",
        # Without the type it also empties the data cache, which a whole team may share.
        "vercel cache purge --type cdn",
        hides_lifetime=True,
        lifetime_headers=("cdn-cache-control",),
    ),
    Vendor(
        "Netlify",
        {"x-nf-request-id": "", "server": r"^netlify$", "cache-status": r'"netlify '},
        (),
        "Deploy again, which clears Netlify's cache.",
        hides_lifetime=True,
        lifetime_headers=("cdn-cache-control",),
    ),
    Vendor(
        "GitHub Pages",
        {"x-github-request-id": "", "server": r"^github\.com$"},
        (),
        "Deploy again, and give GitHub Pages ten minutes to publish the change.",
        runs_on=_ON_FASTLY,
    ),
    Vendor(
        "Firebase Hosting",
        {"vary": r"x-fh-requested-host"},
        (),
        "Deploy the released build again, which clears Firebase Hosting's cache:",
        "firebase deploy --only hosting",
        runs_on=_ON_FASTLY,
    ),
    Vendor(
        "Pantheon",
        {"x-pantheon-styx-hostname": "", "x-styx-req-id": ""},
        (),
        "Clear Pantheon's caches, with your site's name:",
        "terminus env:clear-cache SITE.live",
        runs_on=_ON_FASTLY,
    ),
    Vendor(
        "Wix",
        {"x-wix-request-id": "", "server": r"^pepyaka"},
        (),
        "Publish the site again, which clears Wix's cache. Any saved edits go live with it.",
        runs_on=(*_ON_FASTLY, "Google Cloud CDN"),
    ),
    _on_cloudflare("Shopify", {"x-shopid": "", "x-shopify-stage": "", "powered-by": r"^shopify$"}),
    _on_cloudflare("Webflow", {"x-wf-region": ""}),
    _on_cloudflare("HubSpot", {"x-hs-hub-id": ""}),
    _on_cloudflare("BigCommerce", {"x-bc-store-id": ""}),
    _on_cloudflare("Salesforce Commerce Cloud", {"x-dw-request-base-id": ""}),
    _on_cloudflare("Substack", {"x-served-by": r"(^|, *)substack($|,)", "x-cluster": "^substack$"}),
    _on_cloudflare("Zendesk", {"x-zendesk-origin-server": ""}),
    _on_cloudflare(
        "Read the Docs",
        {"x-rtd-project": ""},
        "Build the version again, which clears the cache of Read the Docs.",
    ),
    # These three run their customers' own servers, so any other cache is the owner's.
    _on_cloudflare(
        "Render",
        {"rndr-id": "", "x-render-origin-server": ""},
        "Deploy again, which clears Render's cache.",
        runs_on=("Cloudflare",),
    ),
    _on_cloudflare(
        "DigitalOcean App Platform",
        {"x-do-app-origin": ""},
        "Deploy the app again, which clears App Platform's cache.",
        runs_on=("Cloudflare",),
    ),
    Vendor(
        "Railway",
        {"x-railway-cdn-edge": r"^fastly/"},
        (),
        _publish_again("Railway"),
        runs_on=("Fastly",),
    ),
    Vendor("Ghost(Pro)", {"ghost-fastly": ""}, (), _publish_again("Ghost"), runs_on=_ON_FASTLY),
    Vendor(
        "Flywheel",
        {"x-fw-server": r"^flywheel"},
        (),
        _publish_again("Flywheel"),
        runs_on=_ON_FASTLY,
    ),
    Vendor(
        "Squarespace",
        {"server": r"^squarespace"},
        (),
        _publish_again("Squarespace"),
        runs_on=_ON_FASTLY,
    ),
    Vendor(
        "Kinsta",
        {"x-kinsta-cache": "", "ki-cf-cache-status": "", "ki-edge": ""},
        (conventional("ki-cf-cache-status"), conventional("x-kinsta-cache")),
        "In MyKinsta, tick the site under WordPress Sites and choose Actions > Clear cache.",
        runs_on=_ON_CLOUDFLARE,
    ),
    Vendor(
        "WP Engine",
        {"x-powered-by": r"wp engine", "wpe-backend": "", "x-pass-why": ""},
        (),
        "Purge both the page cache and the network cache in WP Engine.",
        runs_on=(*_ON_CLOUDFLARE, "Varnish"),
    ),
    Vendor(
        "WordPress VIP",
        {"x-powered-by": r"wordpress vip|wpvip\.com"},
        (),
        "Purge it in WordPress VIP, with the names of your application and environment:",
        "vip @APP.ENV cache purge-url {url}",
        runs_on=(UNNAMED.name,),
    ),
    Vendor(
        "WordPress.com or Pressable",
        {"x-ac": r"^\d+\.[a-z]{3}"},
        (
            StatusHeader(
                "x-ac", r".* (hit|stale|updating)", r".* (miss|expired|bypass|revalidated)"
            ),
        ),
        "Clear the site's edge cache in WordPress.com or Pressable.",
        runs_on=(UNNAMED.name,),
    ),
    Vendor(
        "SiteGround",
        {"x-proxy-cache-info": "", "x-sg-cdn": ""},
        (),
        "In SiteGround's Site Tools, open Speed > Caching and flush the dynamic cache. "
        "If you use SiteGround's CDN, purge that too.",
        runs_on=("Google Cloud CDN", UNNAMED.name),
    ),
    Vendor(
        "Acquia",
        {"x-ah-environment": ""},
        (),
        "Clear the environment's Varnish cache in Acquia Cloud.",
        runs_on=("Varnish", UNNAMED.name),
    ),
)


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
        "Clear the cache of Sucuri's firewall.",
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
        "Purge it in Azure Front Door, naming your resource group, profile and endpoint:",
        "az afd endpoint purge --resource-group GROUP --profile-name PROFILE "
        "--endpoint-name ENDPOINT --content-paths {path}",
    ),
    Vendor(
        "Bunny",
        {"cdn-pullzone": "", "cdn-requestid": "", "cdn-cache": "", "server": r"^bunnycdn"},
        (conventional("cdn-cache"), StatusHeader("perma-cache", "hit", "miss")),
        "In bunny.net, open the site's Pull Zone and choose Purge Cache.",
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
        "On the machine that runs Traffic Server, run:",
        # By default it takes a PURGE only from localhost.
        "curl -X PURGE --connect-to ::127.0.0.1: {url}",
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
        "In WordPress, choose WP Rocket > Clear Cache, or Clear and Preload Cache.",
    ),
)

VENDORS = (*_CDNS, *_PLATFORMS, *_SERVER_SOFTWARE)
"""The known products, from the outermost in a usual stack to the innermost."""
