package io.accelerator.hip;

import static org.assertj.core.api.Assertions.assertThat;

import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceStream;
import io.accelerator.HostBuffer;
import io.accelerator.model.AddressInfo;
import io.accelerator.model.Allocation;
import io.accelerator.model.MemoryKind;
import java.util.Arrays;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the provider says about memory that another library got straight from the runtime. */
class ForeignPointersTest extends HipFixture {
  private static final int SIZE = 1000;

  /** Asks with the other device current, at both ends and inside. */
  private void assertIs(AddressInfo expected, long base, int owner) {
    assertThat(theirs.hipSetDevice(1 - owner)).isZero();
    Allocation range = accelerator.allocationAt(base).orElseThrow();
    assertThat(range.base()).isEqualTo(base);
    assertThat(range.size()).isEqualTo(SIZE);
    assertThat(range.bufferId()).isPositive();
    for (long address : new long[] {base, base + 1, base + SIZE - 1}) {
      assertThat(accelerator.checkAddress(address)).isEqualTo(expected);
      assertThat(accelerator.allocationAt(address)).contains(range);
    }
    assertUnknown(base + SIZE);
  }

  private void assertUnknown(long address) {
    assertThat(accelerator.checkAddress(address)).isEqualTo(AddressInfo.HOST);
    assertThat(accelerator.allocationAt(address)).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void deviceMemoryWhoseAddressIsReusedGetsANewId(int owner) {
    theirs.hipSetDevice(owner);
    long base = result(out -> theirs.hipMalloc(out, SIZE));
    assertIs(AddressInfo.onDevice(MemoryKind.DEVICE, owner), base, owner);
    long id = accelerator.allocationAt(base).orElseThrow().bufferId();
    assertThat(theirs.hipFree(base)).isZero();
    assertUnknown(base);
    assertThat(result(out -> theirs.hipMalloc(out, SIZE))).isEqualTo(base);
    assertThat(accelerator.allocationAt(base).orElseThrow().bufferId()).isNotEqualTo(id);
    assertThat(theirs.hipFree(base)).isZero();
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void managedMemory(int owner) {
    theirs.hipSetDevice(owner);
    long base = result(out -> theirs.hipMallocManaged(out, SIZE, 1));
    assertIs(AddressInfo.onDevice(MemoryKind.MANAGED, owner), base, owner);
    assertThat(theirs.hipFree(base)).isZero();
    assertUnknown(base);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void pinnedMemory(int owner) {
    theirs.hipSetDevice(owner);
    long base = result(out -> theirs.hipHostMalloc(out, SIZE, 0));
    assertIs(AddressInfo.PINNED, base, owner);
    assertThat(theirs.hipHostFree(base)).isZero();
    assertUnknown(base);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void registeredMemory(int owner) {
    long base = keep(accelerator.allocateHost(2 * SIZE)).address() + 8;
    theirs.hipSetDevice(owner);
    assertThat(theirs.hipHostRegister(base, SIZE, 0)).isZero();
    assertIs(AddressInfo.PINNED, base, owner);
    assertThat(theirs.hipHostUnregister(base)).isZero();
    assertUnknown(base);
  }

  /** The runtime has no way to tell it from other device memory. */
  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void poolMemoryIsDeviceMemory(int owner) {
    long base = fake.allocateFromPool(owner, SIZE);
    assertIs(AddressInfo.onDevice(MemoryKind.DEVICE, owner), base, owner);
    assertThat(theirs.hipFree(base)).isZero();
    assertUnknown(base);
  }

  /** A block that is a little larger is reused whole, and the runtime knows only its old id. */
  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void ourOwnPoolMemoryHasItsOwnSizeAndIdAndIsUnknownOnceFreed(int owner) {
    DeviceStream stream = keep(accelerator.device(owner).createStream());
    DeviceBuffer larger = stream.allocate(SIZE + 1);
    long base = larger.address();
    long id = accelerator.allocationAt(base).orElseThrow().bufferId();
    larger.close();
    assertUnknown(base);
    assertThat(keep(stream.allocate(SIZE)).address()).isEqualTo(base);
    assertIs(AddressInfo.onDevice(MemoryKind.POOL, owner), base, owner);
    assertThat(accelerator.allocationAt(base).orElseThrow().bufferId()).isNotEqualTo(id);
  }

  /** The runtime would take the second registration, and lose track of one of the two. */
  @ParameterizedTest
  @ValueSource(ints = {0, 100, 4 * KIB + 100, 16 * KIB - SIZE})
  void aRangeThatHoldsTheirRegistrationStillCopiesAndLeavesTheirsAlone(int offset) {
    HostBuffer whole = keep(accelerator.allocateHost(16 * KIB));
    long base = whole.address() + offset;
    assertThat(theirs.hipHostRegister(base, SIZE, 0)).isZero();
    Allocation registration = accelerator.allocationAt(base).orElseThrow();
    byte[] bytes = new byte[16 * KIB];
    Arrays.fill(bytes, (byte) 3);
    whole.copyFrom(bytes);
    Device second = accelerator.device(1);
    try (HostBuffer ours = second.register(whole);
        DeviceBuffer copy = second.allocate(bytes.length)) {
      copy.copyFrom(ours);
      byte[] read = new byte[bytes.length];
      copy.copyTo(read);
      assertThat(read).isEqualTo(bytes);
    }
    assertThat(accelerator.allocationAt(base)).contains(registration);
    assertThat(theirs.hipHostUnregister(base)).isZero();
  }
}
