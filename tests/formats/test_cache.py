import pytest
from support.responses import response

from audit_spider.formats import cache
from audit_spider.formats.cache.vendors import VENDORS

ATS = "Via: http/1.1 edge (ApacheTrafficServer/9.2 [{}])"
# product: headers with a blank, values from the store, values from upstream, a look-alike
PRODUCTS = {
    "Cloudflare": ("CF-Cache-Status: {}", "HIT;STALE;UPDATING", "MISS;EXPIRED;BYPASS;DYNAMIC;REVALIDATED", "Server: not-cloudflare"),
    "Fastly": ("X-Served-By: cache-ams1-AMS | Via: 1.1 varnish | X-Cache: {}", "HIT;HIT, MISS;MISS, HIT", "MISS;MISS, MISS", "X-Served-By: web-3"),
    "GitHub Pages": ("Server: GitHub.com | X-Served-By: cache-ams1-AMS | X-Cache: {}", "HIT", "MISS", "Server: GitHub.community"),
    "Akamai": ("Akamai-Cache-Status: {}", "Hit from child;HitStale from child;Miss from child, Hit from parent", "Miss from child, RefreshHit from parent;NotCacheable from child", "Server: AkamaiNetStorage"),
    "CloudFront": ("X-Cache: {} from cloudfront", "Hit", "Miss;RefreshHit", "X-Amz-Request-Id: 1"),
    "Azure Front Door": ("X-Azure-Ref: 1 | X-Cache: {}", "TCP_HIT;TCP_REMOTE_HIT", "TCP_MISS;CONFIG_NOCACHE;REVALIDATED_HIT", "X-Ms-Request-Id: 1"),
    "Google Cloud CDN": ("Via: 1.1 google | Cache-Status: {}", "hit;stale", "miss;revalidated;uncacheable", "Via: 1.1 google-proxy"),
    "Vercel": ("X-Vercel-Cache: {}", "HIT;PRERENDER;STALE", "MISS;BYPASS;REVALIDATED", "X-Powered-By: Next.js"),
    "Netlify": ('Server: Netlify | Cache-Status: "Netlify Durable"; {}, "Netlify Edge"; fwd=miss', "hit", "fwd=miss;fwd=stale", "X-Powered-By: Netlify CMS"),
    "Bunny": ("CDN-Cache: {}", "HIT;STALE;MISS | Perma-Cache: HIT", "MISS;BYPASS;REVALIDATED", "CDN-Cache-Control: max-age=5"),
    "Varnish": ("X-Varnish: {}", "32770 3", "32770", "Via: 1.1 varnished-proxy"),
    "nginx": ("Server: nginx | X-Cache-Status: {}", "HIT;STALE;UPDATING", "MISS;EXPIRED;BYPASS;REVALIDATED", "Server: nginx"),
    "Apache Traffic Server": (ATS, "cHs f ;cRs f ", "cMsSfW;cSsNfU;cSsSfU", "Server: CATS"),
    "LiteSpeed": ("X-LiteSpeed-Cache: {}", "hit;hit,private;hit,litemage", "miss", "Server: LiteSpeed"),
    "Sucuri": ("X-Sucuri-ID: 1 | X-Sucuri-Cache: {}", "HIT", "MISS;EXPIRED", "X-Scanned-By: Sucuri"),
    "Imperva": ("X-Iinfo: 8-1-0 {} RT(1 0) q(0 -1 -1 0)", "0CNN", "NNNN;2VNN", "X-CDN: imperval"),
}  # fmt: skip


def test_every_vendor_has_a_row_here():
    assert {vendor.name for vendor in VENDORS} | {"nginx"} == set(PRODUCTS)


@pytest.mark.parametrize("name", PRODUCTS)
def test_vendor(name):
    template, stored, upstream, look_alike = PRODUCTS[name]
    for values, expected in ((stored, (True, False)), (upstream, (False, True))):
        for value in values.split(";"):
            reading = cache.read(response(template.format(value)))
            assert (reading.name, reading.stored, reading.from_upstream) == (name, *expected), value
    assert not cache.read(response(look_alike)).any_sign


@pytest.mark.parametrize(
    ("headers", "stored", "upstream"),
    [
        ("X-Cache: Error from cloudfront", False, False),
        ("CF-Cache-Status: NONE", False, False),
        ("X-Cache: TCP_REFRESH_HIT from a (AkamaiGHost/1)", False, True),
        ("X-Cache: TCP_MISS from a (AkamaiGHost/1) | X-Cache-Remote: TCP_HIT from b", True, False),
        ("CF-Cache-Status: DYNAMIC | X-Varnish: 5 3", True, False),
        ("CF-Cache-Status: MISS | Age: 40", True, False),
        ('Cache-Status: "a; hit, b"; fwd=uri-miss; stored', False, True),
        ("Cache-Status: a; hit=?0; fwd=stale; fwd-status=304", False, True),
        ("Cache-Status: a; ;;", False, False),
        ("Age: -5", False, False),
    ],
)
def test_tiers_and_standard_headers(headers, stored, upstream):
    reading = cache.read(response(headers))
    assert (reading.stored, reading.from_upstream) == (stored, upstream)


def test_the_purge_is_for_the_tier_that_holds_the_copy():
    inner = cache.read(response("CF-Cache-Status: DYNAMIC | X-Varnish: 5 3"))
    assert inner.purge("https://a.example/a;b") == "varnishadm ban req.url == '/a;b'"
    assert cache.read(response("CF-Cache-Status: HIT | X-Varnish: 5 3")).name == "Cloudflare"


@pytest.mark.parametrize(
    ("headers", "left"),
    [
        ("Age: 100, 7 | Cache-Control: max-age=600", 500),
        ("Age: 100 | Cache-Control: max-age=600, s-maxage=200", 100),
        ("Age: 100 | Cache-Control: max-age=14400 | CF-Cache-Status: HIT", None),
        ("Cache-Status: a; hit; ttl=42", 42),
        ("Cache-Control: max-age=600", None),
    ],
)
def test_remaining_lifetime(headers, left):
    assert cache.read(response(headers)).seconds_left == left
