package io.accelerator.hip;

import static org.assertj.core.api.Assertions.assertThat;

import io.accelerator.Accelerator;
import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceEvent;
import io.accelerator.DeviceStream;
import io.accelerator.HostBuffer;
import io.accelerator.fakegpu.FakeMemory;
import io.accelerator.fakegpu.RawPointers;
import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.model.AddressInfo;
import io.accelerator.model.MemoryKind;
import io.accelerator.spi.DeviceBackend;
import io.accelerator.spi.OrderedMemory;
import io.accelerator.spi.Streams;
import org.junit.jupiter.api.Test;

/** The provider's stream-ordered pool, and what it has to put up with in the runtime's. */
class HipPoolTest extends HipFixture {
  /** By default the runtime takes a wait for an earlier event as a wait for the free. */
  @Test
  void aStreamIsNotGivenPoolMemoryThatAnotherStillUses() {
    DeviceStream first = keep(device.createStream());
    DeviceStream second = keep(device.createStream());
    DeviceEvent early = keep(device.createEvent());
    first.record(early);
    long busy;
    try (DeviceBuffer buffer = first.allocate(KIB)) {
      busy = buffer.address();
      first.fill(buffer, (byte) 1);
    }
    second.waitFor(early);
    assertThat(keep(second.allocate(KIB)).address()).isNotEqualTo(busy);
  }

  /** The runtime gives a block back at once to the stream that allocated it, whichever freed it. */
  @Test
  void workOnAReusedBlockComesAfterAnotherStreamsFree() {
    DeviceBackend backend =
        keep(new FakeHipProvider(fake).open(accelerator.settings())).devices().get(0);
    OrderedMemory memory = backend.orderedMemory().orElseThrow();
    Streams streams = backend.streams();
    AddressInfo pooled = AddressInfo.onDevice(MemoryKind.POOL, 0);
    long first = theirStream(false);
    long second = theirStream(false);
    long block = memory.memAllocStream(first, 1);
    assertThat(streams.tryFill(second, block, pooled, 1, (byte) 1)).isTrue();
    memory.memReleaseStream(second, block, 1);
    assertThat(memory.memAllocStream(first, 1)).isEqualTo(block);
    assertThat(streams.tryFill(first, block, pooled, 1, (byte) 2)).isTrue();
    streams.syncStream(first);
    streams.syncStream(second);
    long read = keep(device.allocatePinned(1)).address();
    streams.memCopyAsync(first, block, pooled, read, AddressInfo.PINNED, 1);
    memory.memReleaseStream(first, block, 1);
    streams.syncStream(first);
    assertThat(RawPointers.at(read, 1).get()).isEqualTo((byte) 2);
  }

  @Test
  void thePoolsCacheGivesWayToOtherAllocations() {
    long most = FakeMemory.TOTAL_MEMORY / 4 * 3;
    try (Accelerator caching =
        Accelerator.builder()
            .provider(new FakeHipProvider(fake))
            .set(HipSettings.POOL_CACHE.key(), "1g")
            .open()) {
      caching.device(0).allocate(most, MemoryKind.POOL).close();
      assertThat(device.freeMemory()).isLessThan(most);
      try (DeviceBuffer plain = caching.device(0).allocate(most)) {
        assertThat(plain.kind()).isEqualTo(MemoryKind.DEVICE);
        assertThat(fails(Kind.OUT_OF_MEMORY, () -> caching.device(0).allocate(most)))
            .hasMessageContainingAll("hipErrorOutOfMemory", "ask for less");
      }
    }
  }

  /** The fake runs no work until it is waited for, and the runtime would wait in this copy. */
  @Test
  void aCopyFromManagedToPinnedMemoryDoesNotMakeTheCallerWait() {
    DeviceBuffer managed = keep(device.allocate(1, MemoryKind.MANAGED));
    HostBuffer pinned = keep(device.allocatePinned(1));
    DeviceStream stream = keep(device.createStream());
    pinned.fill((byte) 0);
    stream.fill(managed, (byte) 9);
    stream.copy(managed, pinned);
    assertThat(RawPointers.at(pinned.address(), 1).get()).isZero();
    stream.synchronize();
    assertThat(RawPointers.at(pinned.address(), 1).get()).isEqualTo((byte) 9);
  }
}
