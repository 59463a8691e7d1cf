"""Hosting platforms whose caches the owner purges through the platform."""

from audit_spider.formats.cache.vendor import UNNAMED, StatusHeader, Vendor, conventional

_ON_FASTLY = ("Fastly", "Varnish", UNNAMED.name)
_ON_CLOUDFLARE = ("Cloudflare", UNNAMED.name)
_WAIT = "has no purge for owners. Publish the change again, and ask its support if the copy stays."

PLATFORMS = (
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
        "vercel cache purge",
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
        "GitHub Pages has no purge: deploy again, or wait about ten minutes.",
        runs_on=_ON_FASTLY,
    ),
    Vendor(
        "Firebase Hosting",
        {"vary": r"x-fh-requested-host"},
        (),
        "Deploy again, which clears Firebase Hosting's cache:",
        "firebase deploy --only hosting",
        runs_on=_ON_FASTLY,
    ),
    Vendor(
        "Pantheon",
        {"x-pantheon-styx-hostname": "", "x-styx-req-id": ""},
        (),
        "In Pantheon's dashboard choose Clear Caches, or run this with your site's name:",
        "terminus env:clear-cache SITE.live",
        runs_on=_ON_FASTLY,
    ),
    Vendor(
        "Wix",
        {"x-wix-request-id": "", "server": r"^pepyaka"},
        (),
        "Publish the site again, which clears Wix's cache.",
        runs_on=(*_ON_FASTLY, "Google Cloud CDN"),
    ),
    Vendor(
        "Shopify",
        {"x-shopid": "", "x-shopify-stage": "", "powered-by": r"^shopify$"},
        (),
        f"Shopify {_WAIT}",
        runs_on=_ON_CLOUDFLARE,
    ),
    Vendor(
        "Squarespace", {"server": r"^squarespace"}, (), f"Squarespace {_WAIT}", runs_on=_ON_FASTLY
    ),
    Vendor(
        "Kinsta",
        {"x-kinsta-cache": "", "ki-cf-cache-status": "", "ki-edge": ""},
        (conventional("ki-cf-cache-status"), conventional("x-kinsta-cache")),
        "In MyKinsta, open the site's Caching page and clear all caches.",
        runs_on=_ON_CLOUDFLARE,
    ),
    Vendor(
        "WP Engine",
        {"x-powered-by": r"wp engine", "wpe-backend": "", "x-pass-why": ""},
        (),
        "In WP Engine's portal, open the environment's Caching page and clear all caches.",
        runs_on=(*_ON_CLOUDFLARE, "Varnish"),
    ),
    Vendor(
        "WordPress VIP",
        {"x-powered-by": r"wordpress vip|wpvip\.com"},
        (),
        "Purge it in the VIP Dashboard, or run:",
        "vip cache purge-url {url}",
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
        "In the hosting settings of WordPress.com or Pressable, clear the edge cache.",
        runs_on=(UNNAMED.name,),
    ),
    Vendor(
        "SiteGround",
        {"x-proxy-cache-info": "", "x-sg-cdn": ""},
        (),
        "In SiteGround's Site Tools, open Speed > Caching and flush the dynamic cache.",
        runs_on=("Google Cloud CDN", UNNAMED.name),
    ),
    Vendor(
        "Acquia",
        {"x-ah-environment": ""},
        (),
        "In Acquia Cloud, open the environment and choose Clear Caches.",
        runs_on=("Varnish", UNNAMED.name),
    ),
)
