"""Prints a free port, and then a line for each visit to it over TCP or UDP."""

import socket
import threading

tcp = socket.create_server(("", 0))
udp = socket.socket(type=socket.SOCK_DGRAM)
udp.bind(tcp.getsockname())
print(tcp.getsockname()[1], flush=True)


def receive() -> None:
    while True:
        print("udp", udp.recv(100).decode(), flush=True)


threading.Thread(target=receive, daemon=True).start()
while True:
    print("tcp", tcp.accept()[0].recv(100).decode(), flush=True)
