"""Which addresses stay on this machine."""

from ipaddress import ip_address


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def is_local(target: str) -> bool:
    """For gRPC's targets: `host:port`, `dns:///host:port`, or a list such as `ipv4:host:port,host:port`."""
    for scheme in ("dns:///", "ipv4:", "ipv6:"):
        target = target.removeprefix(scheme)
    return all(is_loopback(address.rpartition(":")[0] or address) for address in target.split(","))
