"""A ProxyCommand for ssh whose uplink has 20 Mbit/s. Usage: slow_link.py HOST PORT"""

import os
import socket
import sys
import threading
import time

BYTES_A_SECOND = 20e6 / 8


def send(connection: socket.socket) -> None:
    free_at = 0.0
    while chunk := os.read(0, 1 << 14):
        free_at = max(free_at, time.monotonic()) + len(chunk) / BYTES_A_SECOND
        time.sleep(max(0, free_at - time.monotonic()))
        connection.sendall(chunk)
    connection.shutdown(socket.SHUT_WR)


if __name__ == "__main__":
    host = socket.create_connection((sys.argv[1], int(sys.argv[2])))
    host.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    threading.Thread(target=send, args=[host], daemon=True).start()
    while answer := host.recv(1 << 16):
        sys.stdout.buffer.write(answer)
        sys.stdout.buffer.flush()
