"""Sources that know an organisation's hosts and URLs without asking its site."""

from audit_spider.collect.services.commoncrawl import CommonCrawl
from audit_spider.collect.services.crtsh import CertificateSearch
from audit_spider.collect.services.hostlist import HostList
from audit_spider.collect.services.service import Inquiry, Mention, Service, consult
from audit_spider.collect.services.wayback import Wayback
from audit_spider.core.network import NetworkSettings
from audit_spider.core.scope import Scope

__all__ = ["HostList", "Inquiry", "Mention", "Service", "chosen", "consult"]


def chosen(scope: Scope, network: NetworkSettings) -> list[Service]:
    """The outside services that the user named. No other is ever asked."""
    services: list[Service] = [Wayback(), CertificateSearch(network.ct_url), CommonCrawl()]
    return [service for service in services if service.name in scope.sources]
