package io.accelerator.benchmarks.measure;

import io.accelerator.Blocks;
import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceStream;
import io.accelerator.HostBuffer;
import io.accelerator.MemoryBuffer;
import io.accelerator.benchmarks.results.Sizes;
import io.accelerator.cli.bench.ScatteredBlocks;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** Copies of 4,096 blocks of 4 KiB that are scattered at both ends, and of the same bytes whole. */
@State(Scope.Thread)
public class ScatteredCopies {
  private static final long BYTES = Sizes.BLOCKS;
  private static final long BUFFER = ScatteredBlocks.bufferSize(BYTES);

  private final HostBuffer pinned = SharedAccelerator.DEVICE.allocatePinned(BUFFER);
  private final DeviceBuffer device = SharedAccelerator.DEVICE.allocate(BUFFER);
  private final DeviceBuffer other = SharedAccelerator.DEVICE.allocate(BUFFER);
  private final Blocks onHost = ScatteredBlocks.in(pinned, BYTES);
  private final Blocks onDevice = ScatteredBlocks.in(device, BYTES);
  private final Blocks onOther = ScatteredBlocks.in(other, BYTES);
  private final MemoryBuffer hostRange = pinned.slice(0, BYTES);
  private final MemoryBuffer deviceRange = device.slice(0, BYTES);
  private final DeviceStream stream = SharedAccelerator.DEVICE.createStream();

  public ScatteredCopies() {}

  @Benchmark
  public void blocksUp() {
    copy(onHost, onDevice);
  }

  @Benchmark
  public void blocksDown() {
    copy(onDevice, onHost);
  }

  @Benchmark
  public void blocksWithin() {
    copy(onDevice, onOther);
  }

  @Benchmark
  public void contiguousUp() {
    stream.copy(hostRange, deviceRange);
    stream.synchronize();
  }

  @Benchmark
  public void contiguousDown() {
    stream.copy(deviceRange, hostRange);
    stream.synchronize();
  }

  private void copy(Blocks from, Blocks to) {
    stream.copyBlocks(from, to);
    stream.synchronize();
  }

  @TearDown
  public void verifyAndClose() {
    PatternArray data = PatternArray.of("byte", BYTES);
    try (HostBuffer packed = SharedAccelerator.DEVICE.allocatePinned(BYTES)) {
      data.copyTo(packed);
      copy(Blocks.of(packed), onHost);
      blocksUp();
      pinned.fill((byte) 0);
      blocksDown();
      device.fill((byte) 0);
      blocksUp();
      blocksWithin();
      packed.fill((byte) 0);
      copy(onOther, Blocks.of(packed));
      data.requireRestoredBy(() -> data.copyFrom(packed));
    }
    stream.close();
    other.close();
    device.close();
    pinned.close();
  }
}
