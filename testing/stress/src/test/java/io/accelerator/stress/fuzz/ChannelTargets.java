package io.accelerator.stress.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import io.accelerator.Accelerator;
import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.MemoryKind;
import io.accelerator.stress.Bytes;
import io.accelerator.stress.Tasks;
import io.accelerator.transfer.BufferChannel;
import io.accelerator.transfer.internal.TransferSettings;
import io.accelerator.transfer.internal.wire.Frame;
import io.accelerator.transfer.internal.wire.Hello;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/**
 * Fuzz targets in which a real channel sends one message, and receives all that it can, while its
 * peer plays a {@link PeerScript}. Each returns whether any message got through.
 */
final class ChannelTargets {
  static final long NONCE = 1;

  private static final int SMALL = 3000;
  private static final int GUARD_BYTES = 64;
  private static final long SHARED_MEMORY_BIT = 1 << 16;

  /** Less than a message, so that the device buffer is refilled. */
  private static final long DEVICE_STAGING_BITS = 2048L << 24;

  private ChannelTargets() {}

  static boolean frames(byte[] input) {
    PeerScript script = new PeerScript(ByteBuffer.wrap(input), true);
    long options = Frame.VERSION | DEVICE_STAGING_BITS;
    return play(SMALL, device -> new HostileConnection(greeting(device, 0, options), script));
  }

  /** The input starts with a machine id (4 bytes, 0 for this machine) and the options (8). */
  static boolean handshake(byte[] input) throws IOException {
    ByteBuffer in = ByteBuffer.wrap(Arrays.copyOf(input, Math.max(input.length, 12)));
    int machine = in.getInt() ^ thisMachine();
    long options = in.getLong();
    PeerScript script = new PeerScript(in, true);
    return play(SMALL, device -> new HostileConnection(greeting(device, machine, options), script));
  }

  /** Its messages may be larger than the ring. */
  static boolean ring(byte[] input) throws IOException {
    PeerScript script = new PeerScript(ByteBuffer.wrap(input), false);
    int machine = thisMachine();
    long options = Frame.VERSION | SHARED_MEMORY_BIT;
    return play(
        HostileRing.RING_BYTES + SMALL,
        device -> new HostileRing(greeting(device, machine, options), script));
  }

  private static int thisMachine() throws IOException {
    byte[] bootId = Files.readAllBytes(Path.of("/proc/sys/kernel/random/boot_id"));
    return ByteBuffer.wrap(WireTargets.withChecksum(bootId)).getInt(bootId.length);
  }

  private static ByteBuffer greeting(Device device, int machine, long options) {
    List<String> uuids = List.of(device.uuid().orElseThrow());
    Hello hello =
        new Hello(NONCE, 0, 1, 64, 1024, 1 << 20, TransferSettings.Ipc.AUTO, "sim", uuids);
    return Frame.control(Frame.Type.HELLO, machine, options, hello.toBytes());
  }

  private static boolean play(int capacity, Function<Device, ByteChannel> peer) {
    return Tasks.finish(
        Tasks.compute(
            () -> {
              try (Accelerator accelerator = WireTargets.simulator();
                  BufferChannel channel =
                      BufferChannel.open(
                          accelerator.device(0), peer.apply(accelerator.device(0)))) {
                return converse(channel, accelerator.device(0), capacity);
              } catch (IOException refusedToOpen) {
                return checkExpectedFailure(refusedToOpen);
              }
            }));
  }

  private static boolean converse(BufferChannel channel, Device device, int capacity) {
    try (DeviceBuffer dst = device.allocate(capacity + 2 * GUARD_BYTES);
        DeviceBuffer src = device.allocate(capacity, MemoryKind.POOL)) {
      dst.fill((byte) 0);
      CompletableFuture<Boolean> sent =
          channel
              .sendAsync(src)
              .handle((result, failure) -> failure == null || checkExpectedFailure(failure));
      boolean received = receiveAll(channel, dst.slice(GUARD_BYTES, capacity));
      assertThat(Bytes.of(dst.slice(0, GUARD_BYTES))).containsOnly(0);
      assertThat(Bytes.of(dst.slice(GUARD_BYTES + capacity, GUARD_BYTES))).containsOnly(0);
      return sent.join() || received;
    }
  }

  private static boolean receiveAll(BufferChannel channel, DeviceBuffer dst) {
    boolean received = false;
    try {
      while (true) {
        try {
          assertThat(channel.receive(dst).size()).isBetween(0L, dst.size());
          received = true;
        } catch (IndexOutOfBoundsException tooLarge) {
          assertThat(tooLarge).hasMessageContaining("It is still next");
          channel.skip();
        }
      }
    } catch (IOException over) {
      checkExpectedFailure(over);
    }
    return received;
  }

  /** Checks every cause too, since a bug in a reader also ends a channel. Returns false. */
  private static boolean checkExpectedFailure(Throwable failure) {
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      boolean refusal =
          cause instanceof AcceleratorException e
              && e.kind() == AcceleratorException.Kind.UNAVAILABLE;
      if (!refusal && !(cause instanceof IOException)) {
        throw new AssertionError("A peer caused " + cause, failure);
      }
      TextTargets.refused((Exception) cause, "");
    }
    return false;
  }
}
