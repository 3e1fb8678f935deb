# SPDX-License-Identifier: GPL-2.0
"""The agent's gRPC client, against a scripted server. The tests of Ray's store use a real one."""

import socket
import sys
import threading

import pytest
from running import CHECKOUT

sys.path.insert(0, str(CHECKOUT / "tools/heap/python"))
from ray_listing import grpc_call

DATA, HEADERS, RESET, PING = 0, 1, 3, 6
END = 1


def frame(kind, flags, payload=b""):
    return len(payload).to_bytes(3) + bytes([kind, flags, 0, 0, 0, 1]) + payload


def call(reply, metadata=None):
    """Returns the result, and all that the server received."""
    received = []

    def serve():
        connection, _ = server.accept()
        with connection:
            connection.sendall(reply)
            connection.shutdown(socket.SHUT_WR)
            received.extend(iter(lambda: connection.recv(4096), b""))

    with socket.create_server(("127.0.0.1", 0)) as server:
        thread = threading.Thread(target=serve)
        thread.start()
        try:
            result = grpc_call.call(server.getsockname(), "/S/M", b"?", metadata or {}, 60)
        finally:
            thread.join()
    return result, b"".join(received)


def test_joins_padded_frames_and_answers_pings():
    reply = frame(DATA, 0, b"\0\0\0\0\5he") + frame(PING, 0, b"12345678")
    result, received = call(reply + frame(DATA, 8, b"\2llo\0\0") + frame(HEADERS, END))
    assert result == b"hello"
    assert received.endswith(bytes([0, 0, 8, PING, 1, 0, 0, 0, 0]) + b"12345678")


def test_a_long_header_has_its_length_as_in_the_standard():
    _, received = call(frame(DATA, END, bytes(5)), {"Authorization": "x" * 1337})
    assert b"\0\x0dauthorization\x7f\xba\x09" + b"x" * 1337 in received


@pytest.mark.parametrize(
    "reply, why",
    [
        (frame(HEADERS, END), "refused"),
        (frame(DATA, END, b"\0\0\0\0\5he"), "refused"),
        (frame(RESET, 0, bytes(4)), "ended"),
        (frame(DATA, 0, b"\0\0\0\0\5hello")[:-1], "closed"),
    ],
    ids=["no_message", "short_message", "reset", "cut_off"],
)
def test_a_reply_that_is_not_whole_is_an_error(reply, why):
    with pytest.raises(ConnectionError, match=why):
        call(reply)
