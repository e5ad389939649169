"""Replaces the stand-in's connection with one through old_grpc_client.py."""

import base64
import subprocess


def dial(port):
    client = subprocess.Popen(
        ["python36/bin/python", "old_grpc_client.py", str(port)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    )

    def exchange(request):
        client.stdin.write(base64.b64encode(request) + b"\n")
        client.stdin.flush()
        return base64.b64decode(client.stdout.readline())

    return exchange
