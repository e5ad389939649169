"""The gRPC client: blocking calls to localhost, with no deadline and no retry."""

from __future__ import annotations

from typing import Callable

import grpc

_METHOD = "/communicator_objects.UnityToExternalProto/Exchange"


def dial(port: int) -> Callable[[bytes], bytes]:
    call = grpc.insecure_channel(f"localhost:{port}").unary_unary(_METHOD)

    def exchange(request: bytes) -> bytes:
        try:
            return bytes(call(request))
        except grpc.RpcError as error:
            raise ConnectionError(error.code().name) from None

    return exchange
