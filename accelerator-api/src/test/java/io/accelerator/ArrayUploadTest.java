package io.accelerator;

import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.testing.FakeBackendFixture;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The fake reads staging memory late, so a chunk that is reused too early shows as wrong bytes. */
class ArrayUploadTest extends FakeBackendFixture {
  private static final byte[] CONTENT = randomBytes(5 << 20);

  @ParameterizedTest
  @ValueSource(strings = {"262144", "67108864"})
  void everySizeArrivesAroundEachChangeOfMethod(String stagingMemory) {
    builder.set("accelerator.staging.memory", stagingMemory);
    DeviceBuffer buffer = device().allocate(CONTENT.length);
    Random random = new Random(4);
    for (int kibibytes : new int[] {64, 128, 768, 1024, 2048, 4096, 128}) {
      for (int size = (kibibytes << 10) - 1; size <= (kibibytes << 10) + 1; size++) {
        int from = random.nextInt(1000);
        buffer.copyFrom(CONTENT, from, size);
        assertSameBytes(
            peek(buffer.slice(0, size)), Arrays.copyOfRange(CONTENT, from, from + size));
      }
    }
  }

  @Test
  void aFailedUploadOnSeveralThreadsLeavesTheStagingMemoryUsable() {
    DeviceBuffer buffer = device().allocate(1 << 20);
    backend.failNext("memCopyAsync", Kind.DRIVER);

    assertFails(Kind.DRIVER, () -> buffer.copyFrom(CONTENT, 1, 1 << 20));
    buffer.copyFrom(CONTENT, 0, 1 << 20);
    assertSameBytes(peek(buffer), Arrays.copyOf(CONTENT, 1 << 20));
  }
}
