package io.accelerator.benchmarks.measure;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.accelerator.DeviceBuffer;
import io.accelerator.benchmarks.results.Figure;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Writes a safetensors file, and times loading it from the page cache to the device. The file stays
 * for the peers. Its data starts at byte 4,096, and each 64-bit word holds its own index.
 */
final class FileUpload {
  private static final int DATA_START = 4096;
  private static final int TENSORS = 16;

  private FileUpload() {}

  static Figure measure(String who, Path path, long size) throws IOException {
    long[] tensor = new long[Math.toIntExact(size / TENSORS / Long.BYTES)];
    try (DeviceBuffer buffer = SharedAccelerator.DEVICE.allocate(size);
        FileChannel file = FileChannel.open(path, CREATE_NEW, READ, WRITE)) {
      file.write(header(tensor.length));
      for (int i = 0; i < TENSORS; i++) {
        long first = (long) i * tensor.length;
        Arrays.parallelSetAll(tensor, word -> first + word);
        tensorIn(buffer, i).copyFrom(tensor);
      }
      buffer.copyTo(file, DATA_START);
      load(file, buffer);
      buffer.fill((byte) 0);
      List<Double> samples = TimedLoop.samples(() -> load(file, buffer));
      for (int i = 0; i < TENSORS; i++) {
        long first = (long) i * tensor.length;
        tensorIn(buffer, i).copyTo(tensor);
        Verify.require(
            IntStream.range(0, tensor.length).parallel().allMatch(w -> tensor[w] == first + w),
            "The file arrived damaged, so the timing means nothing.");
      }
      return new Figure(who, "fileUp", "ns", samples);
    }
  }

  private static DeviceBuffer tensorIn(DeviceBuffer buffer, int index) {
    long bytes = buffer.size() / TENSORS;
    return buffer.slice(index * bytes, bytes);
  }

  private static ByteBuffer header(long wordsEach) {
    long bytes = wordsEach * Long.BYTES;
    String json =
        IntStream.range(0, TENSORS)
            .mapToObj(
                i ->
                    "\"%s\":{\"dtype\":\"I64\",\"shape\":[%s],\"data_offsets\":[%s,%s]}"
                        .formatted(i, wordsEach, i * bytes, (i + 1) * bytes))
            .collect(Collectors.joining(",", "{", "}"));
    int length = DATA_START - Long.BYTES;
    return ByteBuffer.allocate(DATA_START)
        .order(ByteOrder.LITTLE_ENDIAN)
        .putLong(length)
        .put((json + " ".repeat(length - json.length())).getBytes(US_ASCII))
        .flip();
  }

  private static void load(FileChannel file, DeviceBuffer buffer) {
    try {
      buffer.copyFrom(file, DATA_START);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
