# SPDX-License-Identifier: LGPL-2.1-or-later
"""
One gRPC call over plain HTTP/2. Ray does not depend on the grpcio package.

The reply's headers are not decoded, so a refusal shows only as a reply without a message.
"""

from __future__ import annotations

import socket
import struct
from collections.abc import Mapping
from io import BufferedIOBase

_PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
_DATA, _HEADERS, _RESET, _SETTINGS, _PING, _GO_AWAY, _WINDOW_UPDATE = 0, 1, 3, 4, 6, 7, 8
_END_STREAM = _ACK = 0x1
_END_HEADERS, _PADDED = 0x4, 0x8
_INITIAL_WINDOW_SIZE = 4
_DEFAULT_WINDOW, _LARGEST_WINDOW = 2**16 - 1, 2**31 - 1
_STREAM = 1
_FRAME = struct.Struct(">BHBBI")  # The length has 24 bits.
_MESSAGE = struct.Struct(">?I")  # Whether it is compressed, and its length.


def _frame(kind: int, flags: int, stream: int, payload: bytes = b"") -> bytes:
    return _FRAME.pack(*divmod(len(payload), 1 << 16), kind, flags, stream) + payload


def _string(text: str) -> bytes:
    """As in RFC 7541, section 5: seven bits of the length at a time, and no Huffman code."""
    data = text.encode()
    if len(data) < 127:
        return bytes([len(data)]) + data
    length, rest = [127], len(data) - 127
    while rest >= 128:
        length.append(rest % 128 + 128)
        rest //= 128
    return bytes([*length, rest]) + data


def _request(host: str, method: str, message: bytes, metadata: Mapping[str, str]) -> bytes:
    headers = {":method": "POST", ":scheme": "http", ":path": method, ":authority": host}
    headers |= {"te": "trailers", "content-type": "application/grpc", **metadata}
    block = b"".join(b"\0" + _string(key.lower()) + _string(text) for key, text in headers.items())
    return (
        _PREFACE
        + _frame(_SETTINGS, 0, 0, struct.pack(">HI", _INITIAL_WINDOW_SIZE, _LARGEST_WINDOW))
        + _frame(_WINDOW_UPDATE, 0, 0, struct.pack(">I", _LARGEST_WINDOW - _DEFAULT_WINDOW))
        + _frame(_HEADERS, _END_HEADERS, _STREAM, block)
        + _frame(_DATA, _END_STREAM, _STREAM, _MESSAGE.pack(False, len(message)) + message)
    )


def _read(stream: BufferedIOBase, size: int) -> bytes:
    data = stream.read(size)
    if len(data) < size:
        raise ConnectionError("it closed the connection")
    return data


def _read_body(connection: socket.socket, stream: BufferedIOBase) -> bytes:
    parts = []
    while True:
        high, low, kind, flags, _ = _FRAME.unpack(_read(stream, _FRAME.size))
        payload = _read(stream, high << 16 | low)
        if kind in (_SETTINGS, _PING) and not flags & _ACK:
            answer = _frame(kind, _ACK, 0, payload if kind == _PING else b"")
            connection.sendall(answer, socket.MSG_NOSIGNAL)
        elif kind in (_RESET, _GO_AWAY):
            raise ConnectionError("it ended the call")
        elif kind == _DATA:
            parts.append(payload[1 : len(payload) - payload[0]] if flags & _PADDED else payload)
        if kind in (_DATA, _HEADERS) and flags & _END_STREAM:
            return b"".join(parts)


def call(
    address: tuple[str, int],
    method: str,
    message: bytes,
    metadata: Mapping[str, str],
    timeout: float,
) -> bytes:
    """Returns the whole reply, or raises OSError."""
    with socket.create_connection(address, timeout) as connection:
        connection.sendall(_request(address[0], method, message, metadata), socket.MSG_NOSIGNAL)
        with connection.makefile("rb") as stream:
            body = _read_body(connection, stream)
    if body[: _MESSAGE.size] != _MESSAGE.pack(False, max(0, len(body) - _MESSAGE.size)):
        raise ConnectionError("it refused the call")
    return body[_MESSAGE.size :]
