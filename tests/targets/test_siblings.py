"""Sibling lists: which hosts each format names, and which target they belong to."""

import pytest

from audit_spider.core.model import Candidate
from audit_spider.targets import bundled_siblings, read_siblings

ZONE = """\
$TTL 1h
@       IN SOA ns.dns.net. admin.a.com. (
           1 ; serial
           2 3 4 5 )
        IN A     192.0.2.1
        IN MX    10 mail.other.net.
docs    IN TXT   "v=1; (open"
        300 AAAA 2001:db8::1
_dmarc  IN TXT   "none"
blog.a.com. CNAME cdn.other.net.
"""


@pytest.fixture
def read(tmp_path):
    def read(text, name="hosts", **options):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return read_siblings(str(tmp_path / name), **options)

    return read


def hosts(siblings, domain="a.com"):
    return [candidate.host for candidate in siblings.for_domain(domain)]


@pytest.mark.parametrize(
    "text",
    [
        "# ours\nDocs.a.com.\n\n*.blog.a.com\na.com\ndocs.a.com\n",
        "docs.a.com,192.0.2.1,crtsh\nblog.a.com,192.0.2.2,anubis\n",
        "docs.a.com, blog.a.com",
        "docs.a.com,[crtsh,anubis]\nblog.a.com,[crtsh]\n",
        "[crtsh]  docs.a.com\n[DNS]  blog.a.com\n",
        "host,cname\ndocs.a.com,x.other.net\nblog.a.com,y.other.net\n",
        "name,type,target\ndocs.a.com,CNAME,x.other.net\nblog.a.com,CNAME,y.other.net\n",
        '{"host":"docs.a.com","input":"a.com"}\n{"host":"blog.a.com","input":"a.com"}\n',
        '{"name":"docs.a.com","domain":"a.com"}\n{"name":"blog.a.com","domain":"a.com"}\n',
        "docs.a.com (FQDN) --> cname_record --> x.other.net (FQDN)\n"
        "blog.a.com (FQDN) --> a_record --> 192.0.2.1 (IPAddress)\n",
        '[{"common_name":"a.com","name_value":"*.a.com\\ndocs.a.com"},{"name_value":"blog.a.com"}]',
        f"$ORIGIN a.com.\n{ZONE}",
    ],
)
def test_formats_need_no_flag(read, text):
    siblings = read(text)
    assert hosts(siblings) == ["docs.a.com", "blog.a.com"]
    assert siblings.all_hosts() - {"a.com"} == {"docs.a.com", "blog.a.com"}
    assert siblings.rejected == []


@pytest.mark.parametrize(
    "text",
    [
        "a.com,a-docs.io\na.com,blog.a.com\n",
        "a.com,a-docs.io\nblog.a.com\n",
        "a.com  a-docs.io\na.com blog.a.com\n",
        "a.com a-docs.io blog.a.com\n",
        "domain,sibling\na.com,a-docs.io\na.com,blog.a.com\n",
        "Host;Target\na-docs.io;a.com\nblog.a.com;\n",
        '{"a.com": ["a-docs.io", "blog.a.com"]}',
        '[{"domain": "a.com", "siblings": ["a-docs.io", "blog.a.com"]}]',
    ],
)
def test_a_file_can_assign_another_domain(read, text):
    siblings = read(text)
    assert hosts(siblings) == hosts(siblings, "www.a.com") == ["a-docs.io", "blog.a.com"]
    assert hosts(siblings, "www.a-docs.io") == []


def test_a_zone_takes_its_origin_from_the_file_name_or_says_that_it_has_none(read):
    assert hosts(read(ZONE, "db.a.com")) == ["docs.a.com", "blog.a.com"]
    nameless = read(ZONE)
    assert hosts(nameless) == ["blog.a.com"]
    assert nameless.rejected[1] == (8, "docs", "a relative name, and the zone has no $ORIGIN")


def test_reversed_names(read):
    assert hosts(read("7\tcom.a.docs\n8\torg.b.www\n", reversed_names=True)) == ["docs.a.com"]


def test_urls_keep_their_origin_and_other_tenants_are_no_siblings(read):
    siblings = read("http://docs.a.com:8080/x\nbob.github.io\n")
    assert siblings.for_domain("a.com") == [
        Candidate("docs.a.com", "http://docs.a.com:8080", "user")
    ]
    assert hosts(siblings, "al.github.io") == []


def test_rejected_rows_have_their_line_and_reason(read):
    assert read("docs.a.com\nbo@a.com\nshop-.com,b.org\n").rejected == [
        (2, "bo@a.com", "an e-mail address, not a domain"),
        (3, "shop-.com", "the target is unusable: a registered name cannot end in a hyphen"),
    ]


def test_the_bundled_list():
    siblings = bundled_siblings()
    expected = Candidate("en.wikipedia.org", "https://en.wikipedia.org", "bundled")
    assert expected in siblings.for_domain("wikipedia.org")
    assert siblings.rejected == []
