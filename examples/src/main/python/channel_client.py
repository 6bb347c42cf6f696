"""A client for a JVM's BufferChannel, as docs/reference/transfer-format.md describes it.

    with Channel(connected_socket) as channel:
        channel.send(b"hello")
        answer = channel.receive()

Host memory needs only the standard library. Channel(connected_socket, Gpu()) also sends CuPy
arrays and receives into them, by IPC where it can. The client speaks version 2 over one
connection, with no shared memory and no staging on the device.

Run as a program, it connects to a Unix socket and sends every message back.
"""

import argparse
import ctypes
import os
import socket
import struct
import threading
import uuid
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from enum import IntEnum
from typing import Any, NamedTuple

EAGER_LIMIT, CHUNK_SIZE, LARGEST_MESSAGE = 256 << 10, 512 << 10, 1 << 40
IPC_AUTO, IPC_OFF, IPC_REQUIRED = range(3)
LONGEST_REASON = 2048

HEADER = struct.Struct(">4sHHIIQI")  # The header's own checksum follows.
GREETING = struct.Struct(">8sHHIIQBH")
DESCRIPTOR = struct.Struct(">4sH16sQQQQQ")

Bytes = bytes | bytearray | memoryview


class Type(IntEnum):
    HELLO = 1
    EAGER = 2
    CREDIT = 3
    OFFER_IPC = 4
    OFFER_STAGED = 5
    GRANT = 6
    DATA = 7
    DONE = 8
    REFUSE = 9
    CLOSE = 10
    CONFIRM = 11
    WITHDRAW = 12

    @property
    def version(self) -> int:
        return 1 if self <= Type.CLOSE else 2

    def checksum(self, body: Bytes) -> int:
        return 0 if self in (Type.EAGER, Type.DATA) else zlib.crc32(body)


class Frame(NamedTuple):
    type: Type
    sequence: int = 0
    value: int = 0
    body: Bytes = b""

    @property
    def reason(self) -> str:
        return bytes(self.body).decode(errors="replace")

    @property
    def message_size(self) -> int:
        return len(self.body) if self.type == Type.EAGER else self.value


class Result(NamedTuple):
    size: int
    protocol: str  # EAGER, STAGED or IPC, as in the JVM's TransferResult


class ProtocolError(ConnectionError):
    """The peer sent something that the format does not allow. The channel has ended."""


class Closed(ConnectionError):
    """This end has closed the channel."""


class Refused(Exception):
    """The peer dropped this message. The channel goes on."""


class NoIpc(Exception):
    """Says why a message cannot go by IPC."""


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise ProtocolError(f"The peer sent {otherwise}.")


def _pack_fields(*fields: bytes) -> bytes:
    return b"".join(struct.pack(">H", len(field)) + field for field in fields)


def _unpack_fields(data: Bytes, count: int) -> list[bytes]:
    fields, at = [], 0
    for _ in range(count):
        start = at + 2
        at = start + int.from_bytes(data[at:start], "big")
        fields.append(bytes(data[start:at]))
    _require(at == len(data), "fields that do not fill their frame")
    return fields


def _reason(why: object) -> bytes:
    return str(why).encode()[:LONGEST_REASON].decode(errors="ignore").encode()


def _cost(size: int) -> int:
    return max(64, (size + 63) // 64 * 64)


def _address_of(data: Bytes) -> int:
    return ctypes.addressof(ctypes.c_char.from_buffer(data))


class Gpu:
    """CuPy's current device. Its copies are ordered on CuPy's current stream."""

    provider, handle_size = b"cuda", 64
    _BUFFER_ID, _HAS_IPC_HANDLE, _START, _SIZE = 7, 10, 11, 12  # CUpointer_attribute

    def __init__(self) -> None:
        import cupy

        self.cupy = cupy
        self._runtime = cupy.cuda.runtime
        self._driver = ctypes.CDLL("libcuda.so.1")  # CuPy gives no whole UUID or range.
        self._token = os.urandom(16)
        raw = ctypes.create_string_buffer(16)
        self._call("cuDeviceGetUuid_v2", raw, self._runtime.getDevice())
        self.uuid = f"GPU-{uuid.UUID(bytes=raw.raw)}".encode()

    def synchronize(self) -> None:
        self.cupy.cuda.get_current_stream().synchronize()

    def copy(self, destination: int, source: int, length: int) -> None:
        stream = self.cupy.cuda.get_current_stream()
        kind = self._runtime.memcpyDefault
        self._runtime.memcpyAsync(destination, source, length, kind, stream.ptr)
        stream.synchronize()

    def export(self, address: int, length: int) -> bytes:
        """Returns a descriptor, which gives its reader the whole allocation."""
        if not self._attribute(self._HAS_IPC_HANDLE, address):
            raise NoIpc("the array's memory has no IPC handle")
        buffer_id, start, size = (
            self._attribute(key, address) for key in (self._BUFFER_ID, self._START, self._SIZE)
        )
        handle = self._runtime.ipcGetMemHandle(start)
        data = DESCRIPTOR.pack(
            b"ACSD", 1, self._token, buffer_id, start, size, address - start, length
        ) + _pack_fields(self.provider, self.uuid, handle, b"")
        return data + struct.pack(">I", zlib.crc32(data))

    def copy_from_peer(self, descriptor: Bytes, address: int, length: int) -> None:
        data, checksum = descriptor[:-4], int.from_bytes(descriptor[-4:], "big")
        _require(len(data) > DESCRIPTOR.size and zlib.crc32(data) == checksum, "a bad descriptor")
        magic, version, *_, offset, its_length = DESCRIPTOR.unpack_from(data)
        _require((magic, version, its_length) == (b"ACSD", 1, length), "a bad descriptor")
        provider, _, handle, _ = _unpack_fields(data[DESCRIPTOR.size :], 4)
        _require((provider, len(handle)) == (self.provider, self.handle_size), "a foreign handle")
        try:
            start = self._runtime.ipcOpenMemHandle(handle)
        except self._runtime.CUDARuntimeError as error:
            raise NoIpc(f"the handle did not open: {error}") from error
        try:
            fits = offset + length <= self._attribute(self._SIZE, start)
            _require(fits, "a segment that is outside its allocation")
            self.copy(address, start + offset, length)
        finally:
            self._runtime.ipcCloseMemHandle(start)

    def _attribute(self, key: int, address: int) -> int:
        value = ctypes.c_uint64()
        self._call("cuPointerGetAttribute", ctypes.byref(value), key, ctypes.c_uint64(address))
        return value.value

    def _call(self, function: str, *arguments: object) -> None:
        if status := getattr(self._driver, function)(*arguments):
            raise RuntimeError(f"{function} failed with CUDA error {status}.")


class _HostMemory:
    def __init__(self, data: Bytes) -> None:
        view = memoryview(data)
        self._view = view.cast("B") if view.nbytes else memoryview(bytearray())
        self.size = view.nbytes

    def read(self, offset: int, length: int) -> Bytes:
        return self._view[offset : offset + length]

    def write(self, offset: int, data: Bytes) -> None:
        self._view[offset : offset + len(data)] = data


class _DeviceMemory:
    def __init__(self, gpu: Gpu, array: Any) -> None:
        if not array.flags.c_contiguous:
            raise ValueError("The array has gaps. Use cupy.ascontiguousarray(array).")
        self.gpu = gpu
        self.address: int = array.data.ptr
        self.size: int = array.nbytes

    def read(self, offset: int, length: int) -> Bytes:
        data = bytearray(length)
        if length:
            self.gpu.copy(_address_of(data), self.address + offset, length)
        return data

    def write(self, offset: int, data: Bytes) -> None:
        if data:
            self.gpu.copy(self.address + offset, _address_of(data), len(data))


_Memory = _HostMemory | _DeviceMemory


class Channel:
    """One end of a channel, which owns its socket. One thread may send while another receives.

    Calls raise EOFError once the peer has closed, and an OSError if the channel has failed.
    """

    def __init__(self, connection: socket.socket, gpu: Gpu | None = None) -> None:
        self._socket, self._gpu = connection, gpu
        self._sending, self._receiving = threading.Lock(), threading.Lock()
        self._writing = threading.Lock()
        self._wrote_close = False
        self._changed = threading.Condition()  # Guards the queues, the credits and _ended.
        self._messages: deque[Frame] = deque()  # Eager messages and offers, not yet taken.
        self._answers: deque[Frame] = deque()  # To our offer.
        self._follow_ups: deque[Frame] = deque()  # To the offer that we have taken.
        self._offered: int | None = None  # The sequence numbers of those two offers.
        self._taken: int | None = None
        self._ended: Exception | None = None
        self._next_out = self._next_in = self._owed = self._unreturned = 0
        self._eager_limit, self._chunk_size = EAGER_LIMIT, CHUNK_SIZE
        try:
            if connection.family in (socket.AF_INET, socket.AF_INET6):
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._greet()
        except BaseException:
            connection.close()
            raise
        connection.settimeout(None)
        self._credits = self._window = max(65536, 4 * _cost(self._eager_limit))
        # An end must keep reading while it writes.
        self._reader = threading.Thread(target=self._read_frames, name="channel", daemon=True)
        self._reader.start()

    def __enter__(self) -> "Channel":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def send(self, data: Any) -> Result:
        """Sends a bytes-like object or a CuPy array. Raises Refused if the peer skips an offer."""
        memory = self._memory(data)
        if memory.size > self._largest:
            raise ValueError(f"{memory.size} bytes are above the limit of {self._largest}.")
        with self._sending, self._ending_on_failure():
            sequence, self._next_out = self._next_out, (self._next_out + 1) % 2**32
            if memory.size > self._eager_limit:
                return Result(memory.size, self._offer(sequence, memory))
            with self._changed:
                self._wait(lambda: not self._ended and self._credits >= _cost(memory.size))
                self._credits -= _cost(memory.size)
            self._write(Frame(Type.EAGER, sequence, body=memory.read(0, memory.size)))
            return Result(memory.size, "EAGER")

    def next_size(self) -> int:
        """Waits for a message, and returns its size."""
        with self._changed:
            self._wait(lambda: self._messages)
            return self._messages[0].message_size

    def receive(self) -> bytearray:
        """Returns the next message in new host memory."""
        with self._receiving:
            while True:
                data = bytearray(self.next_size())
                if self._receive(_HostMemory(data), exact=True):
                    return data

    def receive_into(self, buffer: Any) -> Result:
        """Fills the start of a buffer or CuPy array. If it is too small, the message stays."""
        memory = self._memory(buffer)
        if isinstance(memory, _HostMemory) and memoryview(buffer).readonly:
            raise ValueError("The buffer is read-only. Use a bytearray.")
        with self._receiving:
            while True:
                if (size := self.next_size()) > memory.size:
                    raise ValueError(f"The message has {size} bytes, the buffer {memory.size}.")
                if result := self._receive(memory, exact=False):
                    return result

    def skip(self) -> None:
        """Drops the next message."""
        with self._receiving:
            with self._changed:
                self._wait(lambda: self._messages)
                message = self._messages.popleft()
            if message.type == Type.EAGER:
                self._return_credits(message)
            else:
                self._write(Frame(Type.REFUSE, message.sequence, body=b"the receiver skipped it"))

    def close(self) -> None:
        """Waits up to five seconds for the peer to close too."""
        self._end(Closed("The channel is closed."))
        # On a thread, since the write blocks if the peer has stalled.
        threading.Thread(target=self._write_close, daemon=True).start()
        self._reader.join(5)
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._reader.join()
        self._socket.close()

    def _greet(self) -> None:
        gpu = self._gpu
        mode, fields = (IPC_AUTO, [gpu.provider, gpu.uuid]) if gpu else (IPC_OFF, [b"python"])
        body = GREETING.pack(
            os.urandom(8), 0, 1, EAGER_LIMIT, CHUNK_SIZE, LARGEST_MESSAGE, mode, len(fields) - 1
        )
        self._write(Frame(Type.HELLO, value=2, body=body + _pack_fields(*fields)))
        hello = self._read()
        _require(hello.type == Type.HELLO and len(hello.body) > GREETING.size, "no greeting")
        _, _, connections, eager, chunk, largest, mode, count = GREETING.unpack_from(hello.body)
        provider, *devices = _unpack_fields(hello.body[GREETING.size :], 1 + count)
        _require(connections == 1, f"a greeting for {connections} connections, not for one")
        _require(chunk >= 1024 and mode <= IPC_REQUIRED, "a greeting with bad settings")
        self._version = 2 if hello.value & 0xFFFF >= 2 else 1
        self._eager_limit, self._chunk_size = min(eager, EAGER_LIMIT), min(chunk, CHUNK_SIZE)
        self._largest: int = min(largest, LARGEST_MESSAGE)
        same_gpu = gpu is not None and provider == gpu.provider and gpu.uuid in devices
        self._ipc = same_gpu and mode != IPC_OFF
        self._ipc_required = mode == IPC_REQUIRED
        if self._ipc_required and not self._ipc:
            raise ConnectionError("The peer requires IPC. Pass a Gpu that both processes see.")

    def _memory(self, data: Any) -> _Memory:
        if not hasattr(data, "__cuda_array_interface__"):
            return _HostMemory(data)
        if not self._gpu:
            raise ValueError("For device memory, open the channel with a Gpu.")
        self._gpu.synchronize()
        return _DeviceMemory(self._gpu, data)

    def _offer(self, sequence: int, memory: _Memory) -> str:
        try:
            source = self._for_ipc(memory)
            descriptor = source.gpu.export(source.address, source.size)
            offer = Frame(Type.OFFER_IPC, sequence, memory.size, descriptor)
        except NoIpc as why:
            offer = Frame(Type.OFFER_STAGED, sequence, memory.size, _reason(why))
        self._offered = sequence
        self._write(offer)
        answer = self._take(self._answers)
        if answer.type == Type.REFUSE:
            raise Refused(f"The peer refused the message: {answer.reason!r}")
        if answer.type == Type.DONE:
            _require(offer.type == Type.OFFER_IPC, "DONE before it had the bytes")
            if self._version >= 2:
                self._write(Frame(Type.CONFIRM, sequence))
            return "IPC"
        for offset in range(0, memory.size, self._chunk_size):
            chunk = memory.read(offset, min(self._chunk_size, memory.size - offset))
            self._write(Frame(Type.DATA, sequence, offset, chunk))
        _require(self._take(self._answers).type == Type.DONE, "two answers to one offer")
        return "STAGED"

    def _for_ipc(self, memory: _Memory) -> _DeviceMemory:
        if not isinstance(memory, _DeviceMemory):
            raise NoIpc("the client's buffer is host memory")
        if not self._ipc:
            raise NoIpc("the two ends cannot use IPC")
        return memory

    def _receive(self, memory: _Memory, exact: bool) -> Result | None:
        """Returns None if the message that the memory was meant for has been withdrawn."""
        with self._changed:
            size = self.next_size()
            if size > memory.size or (exact and size < memory.size):
                return None
            message = self._messages.popleft()
            self._taken = message.sequence
        try:
            with self._ending_on_failure():
                return self._receive_taken(message, memory)
        finally:
            with self._changed:
                self._taken = None
                self._follow_ups.clear()
                self._changed.notify_all()

    def _receive_taken(self, message: Frame, memory: _Memory) -> Result | None:
        if message.type == Type.EAGER:
            memory.write(0, message.body)
            self._return_credits(message)
            return Result(message.message_size, "EAGER")
        if message.type == Type.OFFER_STAGED:
            return self._receive_staged(message, memory, message.reason)
        try:
            return self._receive_ipc(message, self._for_ipc(memory))
        except NoIpc as why:
            if not self._ipc_required:
                return self._receive_staged(message, memory, why)
            self._write(Frame(Type.REFUSE, message.sequence, body=_reason(why)))
            raise Refused(f"The peer requires IPC, but {why}.") from why

    def _receive_ipc(self, offer: Frame, memory: _DeviceMemory) -> Result | None:
        if self._version < 2:
            raise NoIpc("a peer of version 1 cannot confirm that the copy is intact")
        memory.gpu.copy_from_peer(offer.body, memory.address, offer.value)
        self._write(Frame(Type.DONE, offer.sequence))
        verdict = self._take(self._follow_ups).type
        _require(verdict != Type.DATA, "DATA that was not granted")
        return Result(offer.value, "IPC") if verdict == Type.CONFIRM else None

    def _receive_staged(self, offer: Frame, memory: _Memory, why: object) -> Result | None:
        self._write(Frame(Type.GRANT, offer.sequence, body=_reason(why)))
        received = 0
        while received < offer.value:
            part = self._take(self._follow_ups)
            if part.type == Type.WITHDRAW:
                return None
            in_order = part.type == Type.DATA and part.value == received
            _require(in_order and 0 < len(part.body) <= offer.value - received, "a bad chunk")
            memory.write(received, part.body)
            received += len(part.body)
        self._write(Frame(Type.DONE, offer.sequence))
        return Result(received, "STAGED")

    def _return_credits(self, message: Frame) -> None:
        self._owed += _cost(len(message.body))
        if self._owed >= self._window // 2:
            credits, self._owed = self._owed, 0
            with self._changed:
                self._unreturned -= credits
            with suppress(OSError, EOFError):  # The message is valid even if the peer has gone.
                self._write(Frame(Type.CREDIT, value=credits))

    def _wait(self, ready: Callable[[], object]) -> None:
        self._changed.wait_for(lambda: ready() or self._ended)
        if self._ended and not ready():
            raise self._ended

    def _take(self, frames: deque[Frame]) -> Frame:
        with self._changed:
            self._wait(lambda: frames)
            self._changed.notify_all()
            return frames.popleft()

    def _read_frames(self) -> None:
        try:
            while (frame := self._read()).type != Type.CLOSE:
                with self._changed:
                    if not self._ended:
                        self._dispatch(frame)
                        self._changed.notify_all()
            failed = ConnectionError(f"The peer's channel failed: {frame.reason!r}")
            self._end(failed if frame.body else EOFError("The peer has closed the channel."))
        except OSError as error:
            self._end(error)
        self._write_close()

    def _dispatch(self, frame: Frame) -> None:
        if frame.type in (Type.EAGER, Type.CREDIT):
            self._credits += frame.value
            _require(self._credits <= self._window, "credits that it did not owe")
        offer_waits = bool(self._messages) and self._messages[-1].type != Type.EAGER
        if frame.type in (Type.EAGER, Type.OFFER_IPC, Type.OFFER_STAGED):
            _require(frame.sequence == self._next_in and not offer_waits, "a message out of turn")
            _require(frame.message_size <= self._largest, "a message above the limit")
            self._next_in = (self._next_in + 1) % 2**32
            if frame.type == Type.EAGER:
                self._unreturned += _cost(len(frame.body))
                _require(self._unreturned <= self._window, "more than its credits allow")
            self._messages.append(frame)
        elif frame.type in (Type.GRANT, Type.DONE, Type.REFUSE):
            _require(frame.sequence == self._offered and not self._answers, "a stray answer")
            if frame.type != Type.GRANT:
                self._offered = None
            self._answers.append(frame)
        elif frame.type == Type.WITHDRAW and offer_waits:
            _require(self._messages.pop().sequence == frame.sequence, "a stray WITHDRAW")
        elif frame.type in (Type.DATA, Type.CONFIRM, Type.WITHDRAW):
            if frame.sequence == self._taken:
                self._changed.wait_for(lambda: len(self._follow_ups) < 4 or self._ended)
                self._follow_ups.append(frame)
            else:  # A WITHDRAW may cross our REFUSE.
                _require(frame.type == Type.WITHDRAW, f"a stray {frame.type.name}")
        else:
            _require(frame.type == Type.CREDIT, "a second greeting")

    @contextmanager
    def _ending_on_failure(self) -> Iterator[None]:
        """The two ends could not agree on what follows an exchange that was cut short."""
        try:
            yield
        except Refused:
            raise
        except BaseException as error:
            self._end(ConnectionError(f"A message failed: {error!r}"))
            threading.Thread(target=self._write_close, daemon=True).start()
            raise

    def _end(self, why: Exception) -> None:
        with self._changed:
            if not self._ended:
                self._ended = why
                self._messages = deque(m for m in self._messages if m.type == Type.EAGER)
                self._changed.notify_all()

    def _write_close(self) -> None:
        orderly = isinstance(self._ended, (EOFError, Closed))
        # A receive may still be reading the peer's memory.
        with self._receiving, suppress(OSError, EOFError):
            self._write(Frame(Type.CLOSE, body=b"" if orderly else _reason(self._ended)))

    def _write(self, frame: Frame) -> None:
        kind, sequence, value, body = frame
        header = HEADER.pack(
            b"ACBC", kind.version, kind, len(body), sequence, value, kind.checksum(body)
        )
        with self._writing:
            if self._ended and (self._wrote_close or kind != Type.CLOSE):
                raise self._ended
            self._wrote_close = kind == Type.CLOSE
            self._socket.sendall(b"".join((header, struct.pack(">I", zlib.crc32(header)), body)))

    def _read(self) -> Frame:
        header = self._read_exactly(HEADER.size + 4)
        magic, version, number, length, sequence, value, checksum = HEADER.unpack_from(header)
        intact = zlib.crc32(header[:-4]) == int.from_bytes(header[-4:], "big")
        _require(magic == b"ACBC" and intact, "a garbled header")
        _require(number in set(Type) and version == Type(number).version, "an unknown frame")
        kind = Type(number)
        longest = {
            Type.HELLO: 128 << 10,
            Type.EAGER: self._eager_limit,
            Type.OFFER_IPC: 8 << 10,
            Type.DATA: self._chunk_size,
        }.get(kind, LONGEST_REASON)
        _require(length <= longest, f"a frame {kind.name} of {length} bytes")
        body = self._read_exactly(length)
        _require(checksum == kind.checksum(body), "a garbled frame")
        return Frame(kind, sequence, value, body)

    def _read_exactly(self, length: int) -> bytearray:
        data = bytearray(length)
        rest = memoryview(data)
        while rest:
            if not (count := self._socket.recv_into(rest)):
                raise ConnectionError("The peer died or aborted.")
            rest = rest[count:]
        return data


def echo(channel: Channel, gpu: Gpu | None) -> None:
    """Sends each message back until the peer closes, and prints which way it went."""
    with suppress(EOFError):
        while True:
            size = channel.next_size()
            buffer = gpu.cupy.empty(size, "uint8") if gpu else bytearray(size)
            received = channel.receive_into(buffer)
            sent = channel.send(buffer[: received.size])
            print(f"{sent.size} bytes came by {received.protocol} and left by {sent.protocol}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Sends every message of a BufferChannel back.")
    parser.add_argument("socket", help="the path of the Unix socket that the peer listens on")
    parser.add_argument("--gpu", action="store_true", help="keep the messages in CuPy arrays")
    arguments = parser.parse_args()
    gpu = Gpu() if arguments.gpu else None
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(arguments.socket)
    with Channel(connection, gpu) as channel:
        echo(channel, gpu)


if __name__ == "__main__":
    main()
