"""Makes a player's calls with the gRPC version that Unity ships. Runs on Python 3.6."""

import base64
import sys

import grpc
from grpc import _grpcio_metadata

print("Client is grpcio", _grpcio_metadata.__version__, file=sys.stderr, flush=True)
channel = grpc.insecure_channel("localhost:" + sys.argv[1])
call = channel.unary_unary("/communicator_objects.UnityToExternalProto/Exchange")
for line in sys.stdin:
    print(base64.b64encode(call(base64.b64decode(line))).decode(), flush=True)
