import pytest

from audit_spider.core.model import Response
from audit_spider.core.spool import Body
from audit_spider.formats import cache, llms, page, walls
from audit_spider.formats.vendors import VENDORS


def response(headers="", status=200, body=""):
    pairs = [line.partition(": ") for line in headers.split(" | ") if line]
    return Response(status, tuple((k.lower(), v) for k, _, v in pairs), Body.of(body.encode()))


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


WALLS = [
    ("cloudflare", 200, "cf-mitigated: challenge", ""),
    ("cloudflare", 503, "", "<title>Just a moment...</title><script>window._cf_chl_opt={}</script>"),
    ("cloudflare", 403, "", "error code: 1010"),
    ("cloudflare", 403, "", "<title>Attention Required! | Cloudflare</title>"),
    ("aws_waf", 202, "x-amzn-waf-action: challenge", ""),
    ("aws_waf", 405, "x-amzn-waf-action: captcha", ""),
    ("aws_waf", 403, "", "<h2>Request blocked.</h2> Generated by cloudfront"),
    ("akamai", 403, "", "<title>Access Denied</title>errors&#46;edgesuite&#46;net"),
    ("akamai", 200, "", '<html><div id="sec-if-cpt-container"></div>'),
    ("datadome", 403, "x-dd-b: 1", ""),
    ("datadome", 401, "", "<p>Please enable JS and disable any ad blocker</p>"),
    ("imperva", 200, "", "<html><iframe>Request unsuccessful. Incapsula incident ID: 1-2</iframe>"),
    ("imperva", 200, "", '<html><meta name="robots" content="noindex"><script src="/_Incapsula_Resource?a"></script>'),
    ("vercel", 429, "x-vercel-mitigated: challenge", ""),
    ("vercel", 403, "", "<title>Vercel Security Checkpoint</title>"),
    ("anubis", 200, "", '<html><script id="anubis_challenge" type="application/json">{}</script>'),
    ("anubis", 200, "", '<title>Oh noes!</title><img src="/.within.website/x/cmd/anubis/a.webp">'),
    ("siteground", 202, "sg-captcha: challenge", ""),
    ("siteground", 202, "", '<meta http-equiv="refresh" content="0;/.well-known/sgcaptcha/?r=/">'),
    ("sucuri", 403, "X-Sucuri-Block: BL01", ""),
    ("sucuri", 403, "", "<title>Sucuri WebSite Firewall - Access Denied</title>"),
    ("sucuri", 307, "", "<title>You are being redirected...</title><script>sucuri_cloudproxy_js=''</script>"),
    ("perimeterx", 403, "", '<div id="px-captcha"></div>'),
    ("imunify360", 200, "", "<title>One moment, please...</title><h1>Your request is being verified"),
    ("f5", 200, "", "<body>The requested URL was rejected. Please consult with your administrator."),
    ("unnamed", 200, "", "<title>Bot Verification</title><p>Verifying that you are not a robot"),
    ("unnamed", 200, "", "<title>Radware Bot Manager Captcha</title><p>We apologize"),
]  # fmt: skip
ARTICLE = (
    "<html><title>How bot walls work</title><a href='/'>Home</a><p>" + "Words of prose. " * 400
)


@pytest.mark.parametrize(("vendor", "status", "headers", "body"), WALLS)
def test_wall_and_the_article_that_quotes_it(vendor, status, headers, body):
    assert walls.detect(response(headers, status), body.encode()) == vendor
    assert walls.detect(response(), (ARTICLE + body.replace("<", "&lt;")).encode()) is None


@pytest.mark.parametrize(
    ("headers", "body"),
    [
        ("CF-Ray: 1 | Set-Cookie: cf_clearance=1", '<script src="/cdn-cgi/challenge-platform/m.js"></script>'),
        ("x-datadome: protected", '<script src="https://ct.captcha-delivery.com/c.js"></script>'),
        ("X-Iinfo: 1", '<script src="/_Incapsula_Resource?a"></script>'),
        ("", "<script>window._pxAppId='x'</script>"),
        ("", '<script src="https://a.awswaf.com/c.js"></script><script>AwsWafIntegration.go()</script>'),
        ("x-vercel-id: 1 | X-Sucuri-ID: 1", "<p>Just a moment... Access Denied. Oh noes!</p>"),
    ],
)  # fmt: skip
def test_a_vendors_presence_is_no_wall(headers, body):
    assert walls.detect(response(headers), f"<html><title>Shop</title>{body}".encode()) is None


@pytest.mark.parametrize(
    "page",
    [
        "<title>Access denied | API errors</title><p>Check your token.",
        "<title>Are you a robot?</title><p>" + "An essay on machines. " * 50,
        "<title>One moment, please</title><p>A poem.",
    ],
)
def test_a_page_titled_like_a_wall_is_none(page):
    assert walls.detect(response(), page.encode()) is None


@pytest.mark.parametrize(
    ("headers", "head", "noindex"),
    [
        ("X-Robots-Tag: noindex", "", True),
        ("X-Robots-Tag: googlebot: nofollow, none", "", True),
        ("X-Robots-Tag: bingbot: nofollow, noindex", "", False),
        ("X-Robots-Tag: bingbot: nofollow | X-Robots-Tag: noindex", "", True),
        ("X-Robots-Tag: max-image-preview: none", "", False),
        ("X-Robots-Tag: unavailable_after: Mon, 25 Jun 2040 15:00:00 GMT, noindex", "", True),
        ("", '<meta NAME="ROBOTS" content="NoIndex,follow">', True),
        ("", '<body><meta name="googlebot" content="none">', True),
        ("", '<meta name="googlebot-news" content="noindex">', False),
        ("", '<meta name="robots" content="index, max-image-preview:none">', False),
        ("", '<!-- <meta name="robots" content="noindex"> -->', False),
        ("", "<script>'<meta name=robots content=noindex>'</script>", False),
    ],
)
def test_noindex(headers, head, noindex):
    found = page.parse(response(headers, body=f"<html><head>{head}"), "https://a.example/")
    assert bool(found.noindex_for(("Googlebot", "*"))) == noindex


@pytest.mark.parametrize(
    ("headers", "head", "canonical"),
    [
        ('Link: </x,y>; rel=preload, </c>; rel="canonical"', "", "https://a.example/c"),
        ("", '<base href="/d/"><link rel="Canonical" href="c">', "https://a.example/d/c"),
        ("", '</head><body><link rel="canonical" href="/c">', None),
        ("Link: </c>; rel=canonical", '<link rel="canonical" href="/other">', None),
    ],
)
def test_canonical(headers, head, canonical):
    found = page.parse(response(headers, body=f"<html><head>{head}"), "https://a.example/")
    assert found.canonical == canonical


def test_llms_links_resolve_against_the_base_url_and_skip_code():
    text = "# T\n\nBase URL: https://a.example/docs\n\n## S\n\n- [a](a.md)\n\n```\n[b](b.md)\n```\n"
    document = llms.parse(text, "https://a.example/llms.txt")
    assert (list(document.links), document.problems) == (["https://a.example/docs/a.md"], [])
