"""A list in a Windows code page reads as its UTF-8 twin, and a stated encoding is obeyed."""

import gzip

import pytest

from audit_spider.core.errors import InputError
from audit_spider.targets import read_domains, read_siblings
from audit_spider.targets.files import read_text

# The code page, a domain, and the company and city of each row.
LISTS = [
    ("cp1250", "żabka.pl", ["Żabka Polska;Łódź", "Księgarnia Świat;Kraków", "Młyn Dąbrowa;Gdańsk"]),
    ("cp1250", "škoda.cz", ["Škoda Auto;Plzeň", "Řeznictví Kříž;Zlín", "České dráhy;Praha"]),
    ("cp1251", "пример.рф", ["Северный ветер;Москва", "Книжный мир;Казань", "Пекарня;Тверь"]),
    ("cp1252", "bücher.de", ["Bücher Weiß;Köln", "Müller GmbH;München", "Bäckerei – Süd;Bonn"]),
    ("cp1252", "hôtel.fr", ["Hôtel du Parc;Orléans", "Cœur de France;Nîmes", "Café;Besançon"]),
    ("cp1253", "βιβλίο.gr", ["Άλφα Ταξίδια;Αθήνα", "Εθνική Τράπεζα;Πάτρα", "Φαρμακείο;Βόλος"]),
    ("cp1254", "doğan.tr", ["Doğan Kitap;İstanbul", "İş Bankası;Muğla", "Yılmaz İnşaat;İzmir"]),
    ("cp1255", "ספרים.com", ["בנק לאומי;תל אביב", "מאפיית כהן;ירושלים", "בית מרקחת;חיפה"]),
    ("cp1256", "مكتبة.com", ["مكتبة النور;القاهرة", "مخبز السلام;الرياض", "أخبار اليوم;دبي"]),
    ("cp1257", "žalgiris.lt", ["Knygų namai;Klaipėda", "Šiaulių bankas;Panevėžys", "Ąžuolas;Kaunas"]),
    ("cp1258", "sách.vn", ["Nhà sách Phương Nam;Hà Nô\u0323i", "Công ty Đông Á;Đà Nă\u0303ng", "Cà phê;Huê\u0301", "Sư\u0303a Viê\u0323t Nam;Câ\u0300n Thơ"]),
    ("cp874", "ข่าวสด.com", ["ธนาคารกรุงเทพ;เชียงใหม่", "ร้านหนังสือ;ภูเก็ต", "การบินไทย…;ชลบุรี"]),
    ("cp932", "日本語.jp", ["株式会社山田商事;東京都", "㈱髙橋工業;大阪市", "さくら書店①;札幌"]),
    ("cp932", "日本語.jp", ["株式会社山田商事;東京都", "トヨタ自動車;9～17時", "さくら書店;~sakura\\本"]),
    ("gbk", "中国银行.cn", ["中国银行;北京", "华为技术有限公司;深圳", "新华书店;上海"]),
    ("cp949", "한국.kr", ["삼성전자;서울", "똠방식당;부산", "국민은행;대구"]),
    ("cp950", "台灣銀行.tw", ["台灣銀行;台北", "誠品書店門市;高雄", "中華電信;新竹"]),
]  # fmt: skip
RUSSIAN = "Домен;Город\r\nпример.рф;Москва\r\n"
PLAIN_ROW = "example.com;Example Ltd;London\r\n"


@pytest.fixture
def saved(tmp_path):
    def save(data):
        (tmp_path / "list").write_bytes(data)
        return str(tmp_path / "list")

    return save


@pytest.mark.parametrize("plain_rows", [0, 1000])
@pytest.mark.parametrize(("code_page", "domain", "rows"), LISTS, ids=[row[0] for row in LISTS])
def test_a_code_page_reads_as_its_utf_8_twin(saved, code_page, domain, rows, plain_rows):
    text = "Domain;Company;City\r\n" + PLAIN_ROW * plain_rows
    text += "".join(f"{domain};{row}\r\n" for row in rows)
    twin = list(read_domains(saved(text.encode())))
    assert (twin[-1].input, ";".join(twin[-1].attributes.values())) == (domain, rows[-1])
    assert twin[-1].target.domain.startswith("xn--")
    assert list(read_domains(saved(text.encode(code_page)))) == twin


@pytest.mark.parametrize("encoding", ["cp1251", "utf-8", "utf-16", "utf-16-le", "utf-32"])
def test_accents_that_are_megabytes_apart(saved, encoding):
    plain = PLAIN_ROW * 40_000
    text = f"{plain}a.ru;№ 5;\r\n{plain}пример.рф;Книжный мир;Москва\r\n"
    lines = read_text(saved(text.encode(encoding)), "list").splitlines()
    assert (lines[40_000], lines[-1]) == ("a.ru;№ 5;", "пример.рф;Книжный мир;Москва")


@pytest.mark.parametrize("company", ["BMW", "OTTO", "Audi"])
def test_a_first_word_is_no_file_signature(saved, company):
    text = f"{company} München;a.de\nBücher Weiß;bücher.de\n"
    assert read_text(saved(text.encode("cp1252")), "list") == text


def test_an_accent_at_the_end_of_a_long_json_line(saved):
    data = f'["a.com",{" " * 1_500_000}"bücher.de"]'.encode()
    assert [entry.input for entry in read_domains(saved(data))] == ["a.com", "bücher.de"]


@pytest.mark.parametrize("encoding", ["cp866", "mac-cyrillic", "iso8859-5", "utf-8", "utf-16-be"])
def test_every_reader_takes_a_stated_encoding(saved, encoding):
    path = saved(gzip.compress(RUSSIAN.encode(encoding)))
    (entry,) = read_domains(path, encoding=encoding)
    assert (entry.input, entry.attributes) == ("пример.рф", {"Город": "Москва"})
    assert read_siblings(path, encoding=encoding).all_hosts() == {"xn--e1afmkfd.xn--p1ai"}


@pytest.mark.parametrize(("encoding", "name"), [("cp1252", "muñoz.es"), ("cp1250", "muńoz.es")])
def test_a_stated_encoding_settles_bytes_that_fit_two(saved, encoding, name):
    (entry,) = read_domains(saved(b"mu\xf1oz.es\n"), encoding=encoding)
    assert entry.input == name


@pytest.mark.parametrize(
    ("written", "stated"), [("utf-8-sig", "UTF8"), ("utf-8-sig", None), ("utf-16", "utf-16")]
)
def test_a_byte_order_mark_is_no_text(saved, written, stated):
    path = saved("Город;Домен\nМосква;a.ru\n".encode(written))
    (entry,) = read_domains(path, encoding=stated)
    assert entry.attributes == {"Город": "Москва"}


@pytest.mark.parametrize(
    ("data", "encoding"),
    [
        (b"a.com\nb\xfccher.de\n", "utf-8"),
        (b"a.com\nb.org\n\x98.ru\n", "cp1251"),
        (b"a.com\n" * 20_000 + b"\x93", "cp932"),
        (b"a.com\n", "utf-16"),
    ],
    ids=["utf-8", "unassigned byte", "cut off", "no mark"],
)
def test_bytes_that_are_invalid_in_the_stated_encoding(saved, data, encoding):
    with pytest.raises(InputError, match=r"list: its bytes are not valid .*--encoding"):
        list(read_domains(saved(data), encoding=encoding))
