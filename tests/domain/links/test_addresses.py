"""The guard's rule, on values alone: nothing here opens a connection."""

from ipaddress import IPv6Address

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clipferry.domain.links.addresses import Endpoint, may_connect, parse_endpoint


def is_open(host):
    return may_connect(Endpoint(host, 443), allowed=())


@pytest.mark.parametrize(
    "host",
    [
        *("127.0.0.1", "127.255.255.254", "::1"),
        *("0.0.0.0", "0.1.2.3", "::"),
        *("10.0.0.1", "172.16.0.0", "172.31.255.255", "192.168.1.1", "fd00::1", "fec0::1"),
        *("169.254.169.254", "169.254.170.2", "fd00:ec2::254", "fe80::1", "fe80::1%eth0"),
        *("100.64.0.0", "100.100.100.200", "100.127.255.255", "192.0.0.192", "198.18.0.1"),
        *("224.0.0.1", "240.0.0.1", "255.255.255.255", "ff0e::1"),
        *("::127.0.0.1", "::ffff:0:7f00:1", "64:ff9b:1::808:808", "2001:0:808:808::1"),
    ],
)
def test_an_address_that_is_not_public_is_refused(host):
    assert not is_open(host)


@pytest.mark.parametrize(
    "host", ["2130706433", "0177.0.0.1", "0x7f.1", "127.1", "localhost", "example.com", ""]
)
def test_whatever_is_not_yet_a_plain_address_is_refused(host):
    assert not is_open(host)


@pytest.mark.parametrize(
    "host", ["8.8.8.8", "100.128.0.0", "172.32.0.0", "223.255.255.255", "2606:4700::1111"]
)
def test_a_public_address_is_open(host):
    assert is_open(host)


@given(
    st.ip_addresses(v=4)
    | st.ip_addresses(network="127.0.0.0/8")
    | st.ip_addresses(network="169.254.0.0/16")
)
def test_wrapping_an_address_in_ipv6_never_changes_the_verdict(address):
    six_to_four = IPv6Address(b"\x20\x02" + address.packed + bytes(10))

    for wrapped in (f"::ffff:{address}", f"64:ff9b::{address}", str(six_to_four)):
        assert is_open(wrapped) == is_open(str(address))


def test_an_allowed_source_opens_one_port_of_one_host():
    allowed = [parse_endpoint("127.0.0.1:8000"), parse_endpoint("[::1]:9000")]

    assert may_connect(Endpoint("127.0.0.1", 8000), allowed=allowed)
    assert may_connect(Endpoint("::1", 9000), allowed=allowed)
    assert not may_connect(Endpoint("127.0.0.1", 9000), allowed=allowed)
    assert not may_connect(Endpoint("127.0.0.2", 8000), allowed=allowed)


@pytest.mark.parametrize(
    "text", ["", "host", ":80", "host:0", "host:65536", "host:http", "http://host:80", "a@b:80"]
)
def test_a_malformed_source_is_an_error(text):
    with pytest.raises(ValueError, match="is not HOST:PORT"):
        parse_endpoint(text)
