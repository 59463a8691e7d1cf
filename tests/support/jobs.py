"""Runs for the jobs that readers do with a report. Each function makes its files in a folder."""

from support.memory import NOW, run_in_memory
from support.reports import WEEK, with_dead_pages

from audit_spider.core.scope import Ignore
from audit_spider.store.runfile import RunFile
from audit_spider.tools.demo.documents import NOINDEX, html, redirect, robots, tidy_site, urlset

SHOP = "shop.example"
CLOSED = "Disallow: /"


def weeks(folder, name, *webs, **options):
    return [
        run_in_memory(
            web, *web, output=folder / f"{name}-{n}.sqlite", now=NOW + n * WEEK, **options
        ).path
        for n, web in enumerate(webs)
    ]


def shop_pages():
    """60 broken pages, of which half are listed and all are linked, and some of every other kind."""
    good, gone = [f"/products/{n}" for n in range(30)], [f"/blog/gone-{n}" for n in range(60)]
    site = tidy_site(SHOP, *good, "/blog/", "/tags/a")
    listed = ("/", *good, "/blog/", "/tags/a", *gone[:30])
    return site | {
        "/sitemap.xml": urlset(*(f"https://{SHOP}{path}" for path in listed)),
        "/blog/": html("=Blog", *gone, "/blog/old"),
        "/blog/old": redirect("/blog/"),
        "/products/0": html("A product", gone[59]),
        "/tags/a": html("A tag", head=NOINDEX),
    }


def shop(folder):
    return weeks(folder, "shop", {SHOP: shop_pages()}, whole=True)


def relaunch(folder):
    """Of 30 products 10 move, 15 vanish and 5 stay."""
    paths = [f"/products/{n}" for n in range(30)]
    (before,) = weeks(folder, "before", {SHOP: tidy_site(SHOP, *paths)}, whole=True)
    site = tidy_site(SHOP, *paths[:5], *(f"/p/{n}" for n in range(5, 15)))
    for n in range(5, 15):
        site |= {paths[n]: redirect(f"/p/{n}"), f"/p/{n}": html(f"Products/{n}")}
    options = {
        "output": folder / "after.sqlite",
        "now": NOW + WEEK,
        "earlier": [before],
        "whole": True,
    }
    return [before, run_in_memory({SHOP: site}, SHOP, **options).path]


def neighbours(folder):
    """Three clients under one domain that link to each other, and an ignore that names one."""
    hosts = [f"{name}.agency.example" for name in ("acme", "globex", "initech")]
    home = html("Home", *(f"https://{host}/" for host in hosts))
    web = {
        host: with_dead_pages(host, 2) | {"/": home, "/robots.txt": robots("/sitemap.xml")}
        for host in hosts
    }
    ignores = (Ignore("agreement.sitemap-broken", "*", "globex has the same"),)
    return weeks(folder, "neighbours", web, web, ignores=ignores, whole=True)


def bad_week(folder):
    """52 sites get a broken page, and the last by its name gets `Disallow: /`."""
    hosts = [f"a{n:02}.example" for n in range(52)]
    before = {host: tidy_site(host, "/p") for host in (*hosts, "z.example")}
    after = {host: with_dead_pages(host, 1) for host in hosts}
    after["z.example"] = before["z.example"] | {
        "/robots.txt": robots("https://z.example/sitemap.xml", rules=CLOSED)
    }
    return weeks(folder, "bad", before, after, max_siblings=0)


def newly_closed(folder, owner):
    site = tidy_site("z.example", "/p", "/q")
    closed = site | {"/robots.txt": robots("https://z.example/sitemap.xml", rules=CLOSED)}
    options = {"owner": owner, "whole": True}
    (old,) = weeks(folder, f"open-{owner}", {"z.example": site}, **options)
    new = folder / f"closed-{owner}.sqlite"
    return [
        old,
        run_in_memory(
            {"z.example": closed}, "z.example", output=new, now=NOW + WEEK, earlier=[old], **options
        ).path,
    ]


def refusing(folder):
    paths = [f"/p/{n}" for n in range(399)]
    site = tidy_site(SHOP, *paths) | dict.fromkeys(paths[:249], (403, {}, "No"))
    return weeks(folder, "refusing", {SHOP: site}, max_pages=400)


def invisible_hosts(folder):
    web = {"lab.example": tidy_site("lab.example")}
    web |= {f"{name}.lab.example": {"/": html(name)} for name in ("docs", "blog", "research")}
    return [run_in_memory(web, "lab.example", output=folder / "invisible.sqlite").path]


def mostly_undetermined(folder):
    """Of 40 sites 28 refuse us. The earlier of the two runs is unfinished."""
    web = {
        f"s{n}.example": {"*": (403, {}, "No")} if n < 28 else {"/robots.txt": robots()}
        for n in range(40)
    }
    paths = weeks(folder, "undetermined", web, web, profile="survey")
    with RunFile.open(paths[0], write=True) as run, run.transaction():
        run.forget(["s38.example", "s39.example"])
    return paths


def moving_rates(folder):
    """Of 60 sites, s0 to s2 begin to point elsewhere and to shut out GPTBot, and s3 stops."""
    late = [*(f"https://@/{n}.xml" for n in range(20)), "https://cdn.example/s.xml"]
    others = "".join(f"User-agent: scraper{n}\n{CLOSED}\n" for n in range(15))
    with_it = robots(*late, rules=f"Allow: /\n{others}User-agent: GPTBot\n{CLOSED}")

    def web(having):
        files = ((f"s{n}.example", with_it if n in having else robots()) for n in range(60))
        return {host: {"/robots.txt": file.replace("@", host)} for host, file in files}

    return weeks(folder, "moving", web({3}), web({0, 1, 2}), profile="survey")


def grouped(folder):
    rows = (
        "a.example,US,x",
        "b.example,us,x",
        "c.example, US ,y",
        "d.example,DE,y",
        "gone.example,US,y",
    )
    (folder / "groups.csv").write_text("\n".join(("domain,country,suffix", *rows)))
    web = {f"{name}.example": {"/robots.txt": robots()} for name in "abd"} | {
        "c.example": {"*": (403, {}, "No")}
    }
    return [
        run_in_memory(
            web,
            list_file=str(folder / "groups.csv"),
            output=folder / "groups.sqlite",
            profile="survey",
        ).path
    ]


def siblings_to_edit(folder):
    """A closed sibling whose sitemap is declared, and one whose sitemap lies in a bucket."""
    bucket = "https://maps.s3.amazonaws.com/docs.xml"
    declared = "https://a.example/sitemap.xml", "https://beta.a.example/sitemap.xml", bucket
    web = {
        "a.example": tidy_site("a.example") | {"/robots.txt": robots(*declared)},
        "beta.a.example": tidy_site("beta.a.example") | {"/robots.txt": robots(rules=CLOSED)},
        "blog.a.example": tidy_site("blog.a.example") | {"/robots.txt": robots("/sitemap.xml")},
        "docs.a.example": {"/": html("Docs")},
        "maps.s3.amazonaws.com": {"/docs.xml": urlset("https://docs.a.example/")},
    }
    return [run_in_memory(web, "a.example", output=folder / "edits.sqlite").path]


def closed_to_us(folder):
    web = {
        SHOP: tidy_site(SHOP) | {"/robots.txt": robots(rules=CLOSED)},
        "b.example": tidy_site("b.example"),
    }
    return weeks(folder, "closed", web)
