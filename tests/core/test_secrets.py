"""No password is shown or stored."""

import json

import pytest
from support import requested

from audit_spider.core.errors import InputError


@pytest.mark.parametrize(
    "setting",
    [
        {"proxy": "http://u:s3c/ret@127.0.0.1:3128"},
        {"proxy": "http://u:12/s3c@127.0.0.1:3128"},
        {"proxy": "http://u:s3c ret@127.0.0.1"},
        {"proxy": "http://u:s3c#ret@127.0.0.1"},
        {"proxy": "ftp://u:s3cret@127.0.0.1"},
        {"proxy": "u:s3cret"},
        {"preview": "htp://u:s3c/ret@localhost"},
        {"auth": "s3cret"},
        {"headers": ("Bearer s3cret",)},
        {"headers": ("A: s3cret\r\nB: c",)},
        {"sitemaps": ("https://u:s3cret@a.example/s.xml",)},
    ],
)
def test_a_bad_value_is_refused_unseen(setting):
    with pytest.raises(InputError) as refusal:
        requested(**setting)
    assert "s3c" not in str(refusal.value)


@pytest.mark.parametrize(
    "setting",
    [
        {"proxy": "http://u:s3c%2Fret@127.0.0.1:3128"},
        {"proxy": "u:s3cret@proxy.example:3128"},
        {"proxy": "socks5h://u:s3cret@[::1]:1080/"},
        {"preview": "http://u:s3cret@localhost:4000/"},
        {"ct_url": "https://ct.example/?key=s3cret"},
        {"auth": "u:s3cret", "headers": ("X-Token: s3cret",)},
    ],
)
def test_a_good_value_is_not_recorded(setting):
    asked = requested(**setting)
    assert "s3c" not in json.dumps(asked.network.to_record()) + asked.scope.record
