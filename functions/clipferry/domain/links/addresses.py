"""Which network addresses a stranger's link may lead the downloader to."""

from collections.abc import Collection
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import NamedTuple
from urllib.parse import urlsplit

# Written out, because what `ipaddress` calls global differs between Python releases.
_NOT_PUBLIC = tuple(
    ip_network(network)
    for network in (
        "0.0.0.0/8",  # Unspecified, which reaches this host.
        "10.0.0.0/8",
        "100.64.0.0/10",  # Carrier-grade NAT.
        "127.0.0.0/8",  # Lambda's runtime API listens here.
        "169.254.0.0/16",  # Link-local, with the metadata and credential services.
        "172.16.0.0/12",
        "192.0.0.0/24",  # Protocol assignments.
        "192.0.2.0/24",  # Documentation.
        "192.88.99.0/24",  # 6to4 relays.
        "192.168.0.0/16",
        "198.18.0.0/15",  # Benchmarking.
        "198.51.100.0/24",  # Documentation.
        "203.0.113.0/24",  # Documentation.
        "224.0.0.0/3",  # Multicast, reserved and broadcast.
        "2001::/23",  # Protocol assignments, with Teredo tunnels.
        "2001:db8::/32",  # Documentation.
        "3fff::/20",  # Documentation.
    )
)
_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")


class Endpoint(NamedTuple):
    host: str
    port: int


def parse_endpoint(text: str) -> Endpoint:
    """Reads HOST:PORT, with an IPv6 host in brackets."""
    try:
        parts = urlsplit(f"//{text}")
        if parts.hostname and parts.port and parts.netloc == text and "@" not in text:
            return Endpoint(parts.hostname, parts.port)
    except ValueError:
        pass
    raise ValueError(f"{text!r} is not HOST:PORT")


def may_connect(target: Endpoint, *, allowed: Collection[Endpoint]) -> bool:
    """Whether the downloader may connect to an IP address that DNS has returned.

    A name, or a decimal or octal spelling, is refused, since it could still resolve to anything.
    """
    try:
        address = ip_address(target.host)
    except ValueError:
        return False
    return target in allowed or _is_public(address)


def _is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        if (carried := _carried_ipv4(address)) is not None:
            return _is_public(carried)
        if address not in _GLOBAL_UNICAST:
            return False
    return not any(address in network for network in _NOT_PUBLIC)


def _carried_ipv4(address: IPv6Address) -> IPv4Address | None:
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour
