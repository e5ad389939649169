import socket
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fleet.agent import wire


def received(content):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        theirs.sendall(content)
        theirs.shutdown(socket.SHUT_WR)
        return wire.read_message(ours)


@given(st.text(max_size=20), st.binary(max_size=200), st.text(max_size=20))
def test_messages_arrive_as_sent(kind, payload, name):
    message = received(wire.encode(kind, payload, file=name))
    assert message == {"kind": kind, "payload": payload, "file": name}


@given(st.binary(max_size=30) | st.binary(max_size=30).map(lambda it: wire.frame(it) + bytes(4)))
def test_garbage_only_ends_the_connection(content):
    with suppress(ConnectionError):
        assert isinstance(received(content)["kind"], str)


def test_oversized_frame_is_refused_before_it_is_read():
    with pytest.raises(wire.ProtocolError, match="passes the limit"):
        received(b"\x7f\xff\xff\xff")
