import io

from hypothesis import given
from hypothesis import strategies as st

from fleet.agent import rpc


@given(st.lists(st.tuples(st.text(), st.binary(max_size=50)), max_size=4), st.integers(0, 400))
def test_stream_that_is_cut_anywhere_gives_only_its_whole_messages(sent, length):
    packed = [rpc.pack({"text": text}, payload) for text, payload in sent]
    stream = io.BytesIO(b"".join(packed)[:length])
    whole = sum(sum(map(len, packed[: index + 1])) <= length for index in range(len(packed)))
    received = iter(lambda: rpc.read_message(stream), None)
    assert [(message["text"], payload) for message, payload in received] == sent[:whole]


@given(st.sampled_from([b"[]", b"7", b"{}", b'{"size": -1}', b'{"size": "1"}', b"Welcome!"]))
def test_anything_else_ends_the_stream(line):
    assert rpc.read_message(io.BytesIO(line + b"\nx")) is None
