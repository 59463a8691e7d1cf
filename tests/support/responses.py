"""Responses for the tests of parsers."""

from audit_spider.core.model import Response
from audit_spider.core.spool import Body


def response(headers="", status=200, body=""):
    pairs = [line.partition(": ") for line in headers.split(" | ") if line]
    return Response(status, tuple((k.lower(), v) for k, _, v in pairs), Body.of(body.encode()))
