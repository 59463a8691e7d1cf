"""The stored reason of a state, in words for people."""

_WORDS = {
    "wall_unnamed": "a refusal or challenge",
    "maintenance": "a maintenance notice",
    "error_page": "an error message",
    "nxdomain": "a name that does not exist",
}


def in_words(reason: str, detail: str = "") -> str:
    if reason in _WORDS:
        words = _WORDS[reason]
    elif reason.startswith("wall_"):
        words = f"{reason.removeprefix('wall_')} bot wall"
    else:
        words = reason.replace("http_", "HTTP ")
    words = words.replace("_", " ")
    return f"{words} ({detail})" if detail else words
