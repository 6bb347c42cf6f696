"""The safetensors peer: times load_file on the file that FileUpload wrote.

Usage: load_safetensors.py FILE
"""

import sys
import time

import safetensors
import torch
from safetensors.torch import load_file

SAMPLES = 5


def load(path: str) -> dict[str, torch.Tensor]:
    tensors = load_file(path, device="cuda")
    torch.cuda.synchronize()
    return tensors


def verify(tensors: dict[str, torch.Tensor]) -> None:
    for name, tensor in tensors.items():
        first = int(name) * len(tensor)
        if not torch.equal(tensor, torch.arange(first, first + len(tensor), device="cuda")):
            sys.exit(f"Tensor {name} arrived damaged.")


def main(path: str) -> None:
    print(f"# safetensors: {safetensors.__version__}, with PyTorch {torch.__version__}")
    # This also leaves the memory in PyTorch's cache, so that no sample pays to allocate it.
    verify(load(path))
    nanos = []
    for _ in range(SAMPLES):
        start = time.perf_counter_ns()
        load(path)
        nanos.append(time.perf_counter_ns() - start)
    print("safetensors", "fileUp", "ns", *nanos, sep="\t")


if __name__ == "__main__":
    main(sys.argv[1])
