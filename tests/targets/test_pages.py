"""Page lists: each export gives its pages and their traffic, and is not taken for a domain list."""

import io
import json
import zipfile

import openpyxl
import pytest

from audit_spider.core.errors import InputError
from audit_spider.targets import from_arguments, read_domains, read_pages, site_of_page_list

A, B = "https://shop.example/a", "https://shop.example/b?p=2"
CONSOLE = "Top pages,Clicks,Impressions,CTR,Position"
ROWS = f'\n{A},"1,200",9000,13%,2.5\n{B},7,80,9%,11\n'
QUERIES = f"Top queries,Clicks\nshop.example,90\n{A},3\nshoes,2\nboots,2\nred shoes,1\n"
COMMENTS = "# ------------\n# Pages and screens, all users\n# Start date: 20260101\n#\n\n"


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "export"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return str(path)

    return save


@pytest.fixture
def read(saved):
    return lambda content, **how: [(e.url, e.traffic) for e in read_pages(saved(content), **how)]


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def workbook(*sheets):
    book, buffer = openpyxl.Workbook(write_only=True), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("written", "url"),
    [
        (B, B),
        ("/", "/"),
        ("/größe 2?x=1", "/größe 2?x=1"),
        ("shop.example/a", A),
        ("//shop.example/a", A),
        ("127.0.0.1:8000/a", "https://127.0.0.1:8000/a"),
        ("https://bob:s3,cret@shop.example/a", A),
        ("bob:secret@shop.example/a", A),
        (f"{A}/@bob", f"{A}/@bob"),
        (f"{A},b;c", f"{A},b;c"),
        (f'"{A},b"', f"{A},b"),
        ("/a  # the old one", "/a"),
        *((text, None) for text in ("(other)", "about.html", "ftp://shop.example/", "//a", "12")),
    ],
)
def test_a_plain_list(read, written, url):
    assert read(f"/first\n{written}\n/first\n") == [("/first", None), (url, None), ("/first", None)]


def test_several_urls_on_a_line(read):
    assert read(f"{A}, {B}\n") == read(f"{A} {B}\n") == [(A, None), (B, None)]


@pytest.mark.parametrize(
    "header",
    [
        CONSOLE,
        "Die häufigsten Seiten,Klicks,Impressionen,CTR,Position",
        "Pages les plus populaires,Clics,Impressions,CTR,Position",
        "Páginas principales,Clics,Impresiones,CTR,Posición",
        "上位のページ,クリック数,表示回数,CTR,掲載順位",
        "Top pages,Last 28 days Clicks,Previous 28 days Clicks,Last 28 days CTR,Previous 28 days CTR",
        "Top pages,1/1/26 - 1/31/26 Clicks,1/1/25 - 1/31/25 Clicks,CTR,Position",
        "Landing page,Sessions,Active users,Bounce rate,Key events",
        "ページパスとスクリーン クラス,セッション,表示回数,率,イベント数",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_headings(read, header, encoding):
    assert read((header + ROWS).encode(encoding)) == [(A, 1200), (B, 7)]


@pytest.mark.parametrize(
    ("header", "traffic"),
    [
        ("Views,GA4 Sessions,Clicks", 3),
        ("Active users,Views,Sessions", 3),
        ("Engaged sessions,Sessions,Views", 2),
        ("Views per session,New users,Total users", 3),
        ("Pages / Sessions,Clicks Difference,screenPageViews", 3),
        ("Impressions,CTR,Position", None),
        ("Inlinks,Word Count,Crawl Depth", None),
        ("Click depth,Reviews,表示回数", None),
    ],
)
def test_which_column_is_traffic(read, header, traffic):
    assert read(f"Address,{header}\n{A},1,2,3\n") == [(A, traffic)]


@pytest.mark.parametrize("number", ["123,456", "123.456", "123\u202f456", "123’456", "1,23,456"])
def test_thousands(read, number):
    assert read(f"Seite;Klicks\n/a;{number}\n/b;-\n") == [("/a", 123456), ("/b", None)]


def test_a_stated_encoding(read):
    assert read("/größe\n".encode("cp850"), encoding="cp850") == [("/größe", None)]


def test_the_pages_of_a_zip(read):
    files = {"Queries.csv": QUERIES, "Filters.csv": f"Filter,Value\nPage,{A}\n"}
    assert read(zipped(files | {"ページ.csv": CONSOLE + ROWS})) == [(A, 1200), (B, 7)]
    plausible = {
        "entry_pages.csv": "name,unique_entrances\n/,3\n",
        "referrers.csv": "name,visitors\nsearch.example,9\nblog.example/post,2\n",
        "pages.csv": "name,visitors,pageviews,bounce_rate\n/,4,6,50\n",
    }
    assert read(zipped(plausible)) == [("/", 6)]


def test_the_pages_of_a_workbook(read):
    queries = [line.split(",") for line in QUERIES.splitlines()]
    pages = [["Internal - All"], CONSOLE.split(","), [A, 1200.0, 9000, 0.13, 2.5], [B, 7, 8, 0, 1]]
    assert read(workbook(queries, pages, [["Country"], ["Peru"]])) == [(A, 1200), (B, 7)]


def test_analytics_rows_that_name_no_page(saved):
    table = "Landing page,Sessions\n,60,Grand total\n(not set),30\n/,20\n(other),10\n"
    entries = list(read_pages(saved(COMMENTS + table)))
    assert [(e.line, e.url) for e in entries] == [(7, None), (8, None), (9, "/"), (10, None)]
    assert [bool(e.reason) for e in entries] == [True, True, False, True]


def test_the_second_period_of_analytics_has_no_traffic(read):
    table = COMMENTS + "Hostname,Page path and screen class,Views\nshop.example,/a,{}\n"
    assert read(table.format(5) + table.format(9)) == [("/a", 5), ("/a", None)]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (f"URL,Last crawled\n{A},2026-03-04\n", [(A, None)]),
        (f"Label,Unique Pageviews,Metadata: url\nblog,9,\n/index,4,{A}\n", [(None, 9), (A, 4)]),
        (f'"Internal - All"\n"Address","Title 1","Canonical Link Element 1","Redirect URL","GA4 Sessions"\n"{B}","A, b","{A}","","4"\n', [(B, 4)]),
        (f"Canonical Link Element 1,Address\n{A},{B}\n", [(B, None)]),
        (f"Property:,https://shop.example/\n{CONSOLE}{ROWS}", [(A, 1200), (B, 7)]),
        (json.dumps([A, "/b", 3]), [(A, None), ("/b", None), (None, None)]),
        (json.dumps({"site": "shop.example", "urls": [A, B]}), [(A, None), (B, None)]),
        (json.dumps({"rows": [{"keys": [A], "clicks": 4.0, "impressions": 9}]}), [(A, 4)]),
        ('{"host": "shop.example", "page": "/a", "nb_visits": 2}\n{oops\n', [("/a", 2), (None, None)]),
    ],
)  # fmt: skip
def test_other_exports(read, content, expected):
    assert read(content) == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (QUERIES, "no column holds URLs or paths; it has 'Top queries', 'Clicks'"),
        (COMMENTS + "Page title and screen class,Views\nHome,4\n", "it has 'Page title"),
        ('[{"country": "Peru"}]', "no field of its JSON holds URLs"),
        (CONSOLE, "only a header"),
        ("", "it is empty"),
    ],
)
def test_a_file_without_pages(saved, content, cause):
    with pytest.raises(InputError, match=f"cannot read the page list .*{cause}"):
        next(read_pages(saved(content)))


@pytest.mark.parametrize("page", ["/p/{}", "/?p={}"])
@pytest.mark.parametrize("count", [4, 12])
def test_an_export_is_told_from_a_domain_list(saved, page, count):
    urls = [*(f"https://shop.example{page.format(n)}" for n in range(count)), "https://b.example/"]
    rows = "".join(f"\n{url},1,2,50%,3" for url in urls)
    assert site_of_page_list(list(read_domains(saved(CONSOLE + rows)))) == "https://shop.example"


def test_a_few_sites_with_their_visits_are_a_domain_list(saved):
    content = "URL,Visits\nhttps://a.example/en/,5\nhttps://b.example/de/,4\nhttps://c.example/,3"
    assert site_of_page_list(list(read_domains(saved(content)))) is None


@pytest.mark.parametrize(
    "listed",
    [
        [f"https://client{n}.example/en/" for n in range(40)],
        [f"https://client{n}.host.example/shop{n}/" for n in range(40)],
        [f"client{n}.example" for n in range(28)] + [f"social.example/c{n}" for n in range(12)],
        [f"shop.example/{folder}/" for folder in ("docs", "blog", "help")],
        ["shop.example"] * 40,
        [],
    ],
)
def test_a_domain_list_with_paths_is_no_page_list(listed):
    assert site_of_page_list(list(from_arguments(listed))) is None
