"""Taking logins out of a list's text, before it is split, stored or shown."""

import re

_NOT_IN_USER = r"""\s/:,;|"'<\["""
_HOST = r"(?:(?:[\w-]+\.)+[\w-]+\.?|localhost|\[[\w:.]+\])(?::\d+)?"
_AT_HOST = rf"""@(?={_HOST}(?:[\s/?#,;|"'>]|$))"""
_LOGIN = re.compile(
    rf"""
    # In a URL, unless the colon begins a port. A password may hold anything, even an @.
    (?<=://) (?!{_HOST}(?<=\d)[/?\#\s]) [^{_NOT_IN_USER}]* : (?!\d+[,;|\t"])
        (?: .{{0,300}}? {_AT_HOST} | [^\t,;|"]{{0,300}} @ )
    # A user name alone, which may be a token.
    | (?<=://) [^\s/,;|"]* @
    # With no scheme. "Contact: bob@example.com" and "host:8080/@page" hold no password.
    | (?<![^\s/,;|"'<]) (?!mailto:|{_HOST}(?<=\d)[/?\#\s]) [^{_NOT_IN_USER}@]+ : (?!//|\s)
        (?: [^\t,;|"]{{0,300}}? {_AT_HOST} | [^\s,;|"]{{0,300}} @ )
    """,
    re.IGNORECASE | re.VERBOSE,
)
_PARAMETER = re.compile(r"""(?<=[?&])(?:password|passwd|pwd|token)=[^\s&,;|"]*""", re.IGNORECASE)


def without_logins(text: str) -> str:
    """Unlike a URL's user name, an e-mail address stays whole: it must not pass for a domain."""
    if "@" in text and ":" in text:
        text = _LOGIN.sub("", text)
    return _PARAMETER.sub("", text) if "?" in text else text
