package io.accelerator.cli.bench;

import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.MemoryBuffer;
import io.accelerator.cli.command.CannotRunException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.util.Objects;

/** Times copies between the device and a temporary file, which stays in the page cache. */
final class FileSuite {
  private final BenchPlan plan;

  FileSuite(BenchPlan plan) {
    this.plan = plan;
  }

  void run(Device device) {
    try (DeviceBuffer buffer = device.allocate(plan.largest());
        FileChannel file =
            FileChannel.open(
                Files.createTempFile("accelerator-", null), READ, WRITE, DELETE_ON_CLOSE)) {
      plan.series("file.to-device", data -> toDevice(file, buffer.slice(0, data.size()), data));
      plan.series("file.from-device", data -> toFile(buffer.slice(0, data.size()), file, data));
    } catch (UncheckedIOException e) {
      throw failed(Objects.requireNonNull(e.getCause()));
    } catch (IOException e) {
      throw failed(e);
    }
  }

  private double toDevice(FileChannel file, MemoryBuffer buffer, BenchData data) {
    buffer.copyFrom(data.sent());
    write(buffer, file);
    return plan.timeInto(buffer, data, () -> read(file, buffer));
  }

  private double toFile(MemoryBuffer buffer, FileChannel file, BenchData data) {
    buffer.copyFrom(data.sent());
    double seconds = plan.time(data, () -> write(buffer, file));
    buffer.copyFrom(data.arrived());
    read(file, buffer);
    buffer.copyTo(data.arrived());
    return seconds;
  }

  private static void read(FileChannel file, MemoryBuffer buffer) {
    try {
      buffer.copyFrom(file, 0);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void write(MemoryBuffer buffer, FileChannel file) {
    try {
      buffer.copyTo(file, 0);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static CannotRunException failed(IOException cause) {
    return new CannotRunException(
        "measure copies with a file",
        cause,
        "Check that java.io.tmpdir can be written, and has room for the largest size.");
  }
}
