"""Wraps the stand-in's connection, to make its tenth message 20 MB long."""

import itertools
import struct
import uuid

from mlagents_envs.communicator_objects.unity_message_pb2 import UnityMessageProto


def padded(plain_dial):
    def dial(port):
        exchange, calls = plain_dial(port), itertools.count(1)

        def padded_exchange(request):
            if next(calls) == 10:
                message = UnityMessageProto.FromString(request)
                # The trainer logs unknown channels, so the last shows that all arrived.
                records = [(uuid.UUID(int=1), bytes(20_000_000)), (uuid.UUID(int=2), b"end")]
                message.unity_output.rl_output.side_channel = b"".join(
                    channel.bytes_le + struct.pack("<i", len(data)) + data
                    for channel, data in records
                )
                request = message.SerializeToString()
            return exchange(request)

        return padded_exchange

    return dial
