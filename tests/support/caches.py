"""Made-up caches, as replies for the in-memory source and the loopback web."""

import itertools

HIT, MISS = {"CF-Cache-Status": "HIT", "Age": "361"}, {"CF-Cache-Status": "MISS"}
MANAGED = (
    "# As a condition of accessing this website, and so on\n# BEGIN Cloudflare Managed content\n"
    "User-agent: *\nAllow: /\nUser-agent: GPTBot\nDisallow: /\n# END Cloudflare Managed Content\n"
)


def edge(plain, query, origin=None):
    """One answer for the plain URL, one for a query, and in memory one for the origin."""

    def reply(request):
        answer = query if "audit_spider" in request.path else plain
        if origin is not None and request.ask.origin:
            answer = origin
        return answer(request) if callable(answer) else answer

    return reply


def in_turn(*answers):
    turns = itertools.cycle(answers)
    return lambda _: next(turns)
