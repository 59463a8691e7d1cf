"""Which addresses a fetched file may send us to."""

import ipaddress

_NAT64 = ipaddress.IPv6Network("64:ff9b::/96")
_GLOBAL_UNICAST = ipaddress.IPv6Network("2000::/3")
_IETF_ASSIGNMENTS = ipaddress.IPv4Network("192.0.0.0/24")  # older Pythons call most of it global


def is_public(text: str) -> bool:
    try:
        address = ipaddress.ip_address(text)
    except ValueError:
        return False
    if isinstance(address, ipaddress.IPv4Address):
        return address.is_global and not address.is_multicast and address not in _IETF_ASSIGNMENTS
    if address in _NAT64:
        return is_public(str(ipaddress.IPv4Address(int(address) & 0xFFFFFFFF)))
    if inner := address.ipv4_mapped or address.sixtofour:
        return is_public(str(inner))
    return address in _GLOBAL_UNICAST and address.is_global
