"""The checks: pure functions of a Site. Each module of this package registers its own."""

import importlib
import pkgutil

from audit_spider.checks.registry import CHECKS, Check, Fix, Hit, fix_of, with_advice

__all__ = ["CHECKS", "Check", "Fix", "Hit", "fix_of", "with_advice"]

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")
