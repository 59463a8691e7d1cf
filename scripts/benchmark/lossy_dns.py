"""A resolver that loses and refuses queries, and passes the rest on to dnsmasq.

python lossy_dns.py DNSMASQ_PORT
"""

import itertools
import random
import selectors
import socket
import sys
import time

LOST = 0.02
REFUSED = 0.02
MOST_A_SECOND = 2000  # it refuses whatever goes beyond this


def _refusal(query: bytes) -> bytes:
    """The query itself, with the flags of a response and the code REFUSED."""
    return query[:2] + b"\x81\x85" + query[4:]


def serve(upstream_port: int) -> None:
    front, back = (socket.socket(socket.AF_INET, socket.SOCK_DGRAM) for _ in range(2))
    front.bind(("127.0.0.1", 53))
    back.connect(("127.0.0.1", upstream_port))
    selector = selectors.DefaultSelector()
    for one in (front, back):
        selector.register(one, selectors.EVENT_READ)
    rng, numbers = random.Random(1), itertools.cycle(range(1 << 16))
    askers: dict[bytes, tuple[bytes, tuple[str, int]]] = {}
    second = passed = 0
    while True:
        for key, _ in selector.select():
            if key.fileobj is back:
                answer = back.recv(4096)
                own_id, client = askers[answer[:2]]
                front.sendto(own_id + answer[2:], client)
                continue
            query, client = front.recvfrom(4096)
            if int(time.monotonic()) != second:
                second, passed = int(time.monotonic()), 0
            luck = rng.random()
            if luck < REFUSED or passed >= MOST_A_SECOND:
                front.sendto(_refusal(query), client)
            elif luck >= REFUSED + LOST:
                passed += 1
                our_id = next(numbers).to_bytes(2)
                askers[our_id] = query[:2], client
                back.send(our_id + query[2:])


if __name__ == "__main__":
    serve(int(sys.argv[1]))
