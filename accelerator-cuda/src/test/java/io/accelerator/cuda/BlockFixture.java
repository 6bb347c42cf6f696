package io.accelerator.cuda;

import static org.assertj.core.api.Assertions.assertThat;

import io.accelerator.DeviceStream;
import io.accelerator.MemoryBuffer;
import io.accelerator.model.MemoryKind;
import org.junit.jupiter.api.BeforeEach;

/** Loads the kernel for each test, and compares what it does with copies between arrays. */
abstract class BlockFixture extends CudaFixture {
  DeviceStream stream;

  @BeforeEach
  void prepareKernel() {
    stream = keep(device.createStream());
    loadKernel();
  }

  MemoryBuffer allocate(MemoryKind kind, long size) {
    return keep(
        kind == MemoryKind.PINNED ? device.allocatePinned(size) : device.allocate(size, kind));
  }

  boolean tryCopy(MemoryBuffer src, MemoryBuffer dst, long... pieces) {
    return tryCopyBlocks(stream.nativeHandle(), src.address(), dst.address(), pieces);
  }

  /** Checks that the kernel takes the pieces, copies them, and changes no other byte. */
  void assertCopies(MemoryBuffer src, MemoryBuffer dst, long... pieces) {
    byte[] source = read(src);
    byte[] expected = read(dst);
    for (int i = 0; i < pieces.length; i += 3) {
      System.arraycopy(source, (int) pieces[i], expected, (int) pieces[i + 1], (int) pieces[i + 2]);
    }
    assertThat(tryCopy(src, dst, pieces)).as("The kernel took the pieces").isTrue();
    stream.synchronize();
    assertHolds(dst, expected);
  }
}
