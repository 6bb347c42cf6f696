"""Runs the client's echo against a simulator, with stand-ins for CuPy and the CUDA driver.

Its arrays are host memory. It cannot really open the simulator's handles, so an array that was
received by IPC is sent back under the handle that it came with, and other arrays have none.

Arguments: the simulated device's UUID, and the socket's path.
"""

import ctypes
import socket
import sys
from types import SimpleNamespace
from typing import Any
from unittest import mock

from channel_client import Channel, Gpu, echo

ALLOCATION = ctypes.create_string_buffer(2 << 20)


class Array:
    __cuda_array_interface__: dict[str, Any] = {}
    flags = SimpleNamespace(c_contiguous=True)
    data = SimpleNamespace(ptr=ctypes.addressof(ALLOCATION))

    def __init__(self, size: int, _: str = "uint8") -> None:
        self.nbytes = size

    def __getitem__(self, part: slice) -> "Array":
        return Array(part.stop)


cupy = mock.Mock(empty=Array)
runtime = cupy.cuda.runtime
runtime.memcpyAsync = lambda to, source, length, *_: ctypes.memmove(to, source, length)
runtime.ipcOpenMemHandle.return_value = Array.data.ptr
runtime.ipcGetMemHandle = lambda _: runtime.ipcOpenMemHandle.call_args.args[0]


class SimulatedGpu(Gpu):
    provider, handle_size = b"sim", 32

    def _call(self, function: str, *arguments: object) -> None:
        pass

    def _attribute(self, key: int, address: int) -> int:
        return {
            self._BUFFER_ID: 1,
            self._HAS_IPC_HANDLE: int(runtime.ipcOpenMemHandle.called),
            self._START: Array.data.ptr,
            self._SIZE: len(ALLOCATION),
        }[key]


with mock.patch.dict(sys.modules, cupy=cupy), mock.patch("ctypes.CDLL"):
    gpu = SimulatedGpu()
gpu.uuid = sys.argv[1].encode()
connection = socket.socket(socket.AF_UNIX)
connection.connect(sys.argv[2])
with Channel(connection, gpu) as channel:
    echo(channel, gpu)
assert runtime.ipcCloseMemHandle.call_count == runtime.ipcOpenMemHandle.call_count
