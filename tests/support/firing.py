"""A pytest plug-in that writes the id of each check that fires to the file $FIRED."""

import os

from audit_spider.analysis import diff
from audit_spider.checks import judge

_finding_row = judge.finding_row


def _noting(site, check, hit):
    with open(os.environ["FIRED"], "a") as file:  # noqa: PTH123
        print(check.id, file=file)
    return _finding_row(site, check, hit)


judge.finding_row = diff.finding_row = _noting
