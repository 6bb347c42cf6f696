package io.accelerator.hip;

import static org.assertj.core.api.Assertions.assertThat;

import io.accelerator.Accelerator;
import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceStream;
import io.accelerator.HostBuffer;
import io.accelerator.fakegpu.FakeMemory;
import io.accelerator.fakegpu.RawPointers;
import io.accelerator.internal.util.Poll;
import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.model.AddressInfo;
import io.accelerator.model.MemoryKind;
import io.accelerator.spi.DeviceBackend;
import io.accelerator.spi.OrderedMemory;
import io.accelerator.spi.Probes;
import io.accelerator.spi.Streams;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** The provider's stream-ordered pool. */
class HipPoolTest extends HipFixture {
  @Test
  void aBlockThatAnotherStreamFreedIsReusedOnlyOnceThatHasRun() {
    DeviceBackend backend =
        keep(new FakeHipProvider(fake).open(accelerator.settings())).devices().get(0);
    OrderedMemory memory = backend.orderedMemory().orElseThrow();
    Streams streams = backend.streams();
    AddressInfo pooled = AddressInfo.onDevice(MemoryKind.POOL, 0);
    long first = theirStream(false);
    long second = theirStream(false);
    long block = memory.memAllocStream(first, 1);
    Probes.Gate gate = keep(backend.probes().orElseThrow().hold(second));
    assertThat(streams.tryFill(second, block, pooled, 1, (byte) 1)).isTrue();
    memory.memReleaseStream(second, block, 1);
    long other = memory.memAllocStream(first, 1);
    assertThat(other).isNotEqualTo(block);
    gate.close();
    streams.syncStream(second);
    assertThat(memory.memAllocStream(first, 1)).isEqualTo(block);
    memory.memReleaseStream(first, block, 1);
    memory.memReleaseStream(first, other, 1);
  }

  /** The fake runs no work until it is waited for. */
  @Test
  void aBusyStreamReusesItsOwnBlockAgainAndAgainWithoutWaiting() {
    DeviceStream stream = keep(device.createStream());
    HostBuffer pinned = keep(device.allocatePinned(1));
    pinned.fill((byte) 0);
    Set<Long> addresses = new HashSet<>();
    for (byte round = 1; round <= 3; round++) {
      try (DeviceBuffer buffer = stream.allocate(1)) {
        addresses.add(buffer.address());
        stream.fill(buffer, round);
        stream.copy(buffer, pinned);
      }
    }
    assertThat(addresses).hasSize(1);
    assertThat(RawPointers.at(pinned.address(), 1).get()).isZero();
    stream.synchronize();
    assertThat(RawPointers.at(pinned.address(), 1).get()).isEqualTo((byte) 3);
  }

  @Test
  void aCacheThatPassesItsLimitIsEmptiedWithNoFurtherCall() throws InterruptedException {
    Accelerator limited =
        keep(
            Accelerator.builder()
                .provider(new FakeHipProvider(fake))
                .set(HipSettings.POOL_CACHE.key(), "1m")
                .open());
    DeviceStream stream = keep(limited.device(0).createStream());
    long before = device.freeMemory();
    stream.allocate(1 << 20).close();
    assertThat(device.freeMemory()).isLessThan(before);
    stream.allocate(1).close();
    assertThat(Poll.until(() -> device.freeMemory() == before, Duration.ofSeconds(30))).isTrue();
  }

  @Test
  void aFreeThatWaitsForTheDeviceAnywayEmptiesTheCache() {
    DeviceBuffer plain = device.allocate(1);
    long before = device.freeMemory();
    keep(device.createStream()).allocate(before / 2).close();
    assertThat(device.freeMemory()).isLessThan(before);
    plain.close();
    assertThat(device.freeMemory()).isGreaterThanOrEqualTo(before);
  }

  @Test
  void thePoolsCacheGivesWayToOtherAllocations() {
    long most = FakeMemory.TOTAL_MEMORY / 4 * 3;
    keep(device.createStream()).allocate(most).close();
    assertThat(device.freeMemory()).isLessThan(most);
    keep(device.allocate(most));
    assertThat(fails(Kind.OUT_OF_MEMORY, () -> device.allocate(most)))
        .hasMessageContainingAll("hipErrorOutOfMemory", "ask for less");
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
