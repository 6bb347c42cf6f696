"""Writes tiny.safetensors, which WeightsTest loads. It needs numpy and safetensors."""

from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

save_file(
    {
        "layer.weight": np.arange(6, dtype=np.float32).reshape(2, 3),
        "layer.bias": np.array([1, -2], dtype=np.float16),
        "steps": np.array(7, dtype=np.int64),
        "empty": np.zeros((0, 4), dtype=np.float32),
        "größe": np.array([1, 2, 3], dtype=np.uint8),
    },
    Path(__file__).with_name("tiny.safetensors"),
    metadata={"format": "np"},
)
