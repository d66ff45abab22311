"""visit.py NAME HOST:PORT... sends NAME to each address over UDP and TCP, and counts the connections."""

import contextlib
import socket
import sys

name = sys.argv[1].encode()
reached = 0
for target in sys.argv[2:]:
    host, port = target.split(":")
    with contextlib.suppress(OSError):
        socket.socket(type=socket.SOCK_DGRAM).sendto(name, (host, int(port)))
    with contextlib.suppress(OSError), socket.create_connection((host, int(port)), timeout=2) as connection:
        reached += 1
        connection.sendall(name)
print("reached", reached)
