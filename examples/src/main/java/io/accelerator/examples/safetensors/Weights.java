package io.accelerator.examples.safetensors;

import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;

/** The tensors of a safetensors file, as slices of one device buffer. */
final class Weights implements AutoCloseable {
  /** Large enough for a copy to use all its threads, and small enough for steady progress. */
  static final long PIECE = 256L << 20;

  /** A tensor, whose data is valid until the weights are closed. */
  record Tensor(TensorInfo info, DeviceBuffer data) {}

  /** Hears of each piece that has arrived. It can throw to cancel the load. */
  interface Progress {
    void loaded(long bytes, long total);
  }

  private final DeviceBuffer all;
  private final Map<String, Tensor> tensors = new LinkedHashMap<>();

  private Weights(Header header, DeviceBuffer all) {
    this.all = all;
    for (TensorInfo info : header.tensors()) {
      tensors.put(info.name(), new Tensor(info, all.slice(info.begin(), info.size())));
    }
  }

  /** Loads a file, {@code piece} bytes at a time. If that fails, nothing stays allocated. */
  static Weights load(Device device, Path path, long piece, Progress progress) throws IOException {
    try (FileChannel file = FileChannel.open(path)) {
      Header header = Header.read(file);
      DeviceBuffer all = device.allocate(header.dataSize());
      try {
        for (long done = 0; done < all.size(); ) {
          long length = Math.min(piece, all.size() - done);
          all.slice(done, length).copyFrom(file, header.dataStart() + done);
          done += length;
          progress.loaded(done, all.size());
        }
        return new Weights(header, all);
      } catch (IOException | RuntimeException e) {
        all.close();
        throw e;
      }
    }
  }

  /** Returns the tensors by name, in the file's order. */
  Map<String, Tensor> tensors() {
    return Collections.unmodifiableMap(tensors);
  }

  @Override
  public void close() {
    all.close();
  }
}
