package io.accelerator.examples.transfer;

import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.HostBuffer;
import io.accelerator.MemoryBuffer;
import io.accelerator.model.Capability;
import io.accelerator.model.MemoryKind;
import io.accelerator.transfer.BufferChannel;
import io.accelerator.transfer.TransferResult;
import java.io.IOException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.SplittableRandom;

/** The steps of each check. Both JVMs run them: the one that leads sends first, and prints. */
record CheckSteps(Device device, BufferChannel channel, boolean leads) {
  private static final long KIB = 1 << 10;
  private static final long MIB = 1 << 20;
  private static final int BLOCK = 4 << 20;
  private static final long ROUND_BYTES = 64 * MIB;

  /** Sends sizes on both sides of each limit, and then the largest. */
  void digests(long largest) throws IOException {
    long[] sizes = {
      1, 2, 3, 1001, 32 * KIB - 1, 32 * KIB, 256 * KIB, 256 * KIB + 1, 16 * MIB + 1, 256 * MIB
    };
    for (long size : sizes) {
      if (size < largest) {
        verify(size, MemoryKind.DEVICE);
      }
    }
    verify(largest, MemoryKind.DEVICE);
  }

  /** Sends each kind of memory that has no IPC handle. The size must be above the eager limit. */
  void kinds(long size) throws IOException {
    for (MemoryKind kind : List.of(MemoryKind.POOL, MemoryKind.VMM, MemoryKind.MANAGED)) {
      if (device.supports(Capability.toAllocate(kind))) {
        long largest = kind == MemoryKind.MANAGED ? BufferKind.LARGEST_MANAGED : size;
        TransferResult result = verify(Math.min(size, largest), kind);
        require(
            result.protocol() == TransferResult.Protocol.STAGED
                && (channel.whyNoIpc().isPresent() || result.reason().contains(kind.name())),
            kind + " memory came as " + result);
      } else {
        print(device + " has no " + kind + " memory");
      }
    }
  }

  private TransferResult verify(long size, MemoryKind kind) throws IOException {
    try (DeviceBuffer buffer = device.allocate(size, kind);
        HostBuffer theirDigest = device.accelerator().allocateHost(32)) {
      if (!leads) {
        TransferResult received = channel.receive(buffer);
        theirDigest.copyFrom(digest(buffer));
        channel.send(theirDigest);
        return received;
      }
      randomize(buffer);
      TransferResult sent = channel.send(buffer);
      byte[] ours = digest(buffer);
      byte[] theirs = new byte[ours.length];
      channel.receive(theirDigest);
      theirDigest.copyTo(theirs);
      require(Arrays.equals(ours, theirs), "The digests differ after " + sent);
      print("sha256 " + HexFormat.of().formatHex(ours, 0, 6) + " matches, " + sent);
      return sent;
    }
  }

  /** Allocates, sends and frees, and checks how much freed memory the receiver's cache keeps. */
  void rounds(long count) throws IOException {
    try (DeviceBuffer kept = device.allocate(ROUND_BYTES)) {
      exchange(kept); // Both ends now have their contexts, and a mapping.
      long before = device.freeMemory();
      long most = 0;
      for (long round = 0; round < count; round++) {
        if (leads) {
          try (DeviceBuffer buffer = device.allocate(ROUND_BYTES)) {
            buffer.slice(0, Long.BYTES).copyFrom(new long[] {round});
            channel.send(buffer);
          }
          most = Math.max(most, before - device.freeMemory());
        } else {
          long[] stamp = new long[1];
          channel.receive(kept);
          kept.copyTo(stamp);
          require(stamp[0] == round, "Round " + round + " brought the bytes of " + stamp[0]);
        }
      }
      long after = before - device.freeMemory();
      exchange(kept); // The receiver keeps its cache until that was measured.
      long limit = (Long) ChannelRules.setting(device, "cache-bytes");
      print(
          "%s rounds of 64 MiB: %s MiB more in use, at most %s; the cache's limit is %s"
              .formatted(count, after / MIB, most / MIB, limit / MIB));
      require(!leads || after <= limit, "The memory in use has grown past the cache's limit.");
    }
  }

  /** Sends a buffer each way, so that neither JVM goes on before the other has got here. */
  private void exchange(MemoryBuffer buffer) throws IOException {
    if (leads) {
      channel.send(buffer);
      channel.receive(buffer);
    } else {
      channel.receive(buffer);
      channel.send(buffer);
    }
  }

  private static void randomize(DeviceBuffer buffer) {
    SplittableRandom random =
        new SplittableRandom(Objects.hash(buffer.size(), buffer.kind().name()));
    byte[] block = new byte[BLOCK];
    random.nextBytes(block);
    for (long at = 0; at < buffer.size(); at += BLOCK) {
      int length = (int) Math.min(BLOCK, buffer.size() - at);
      for (int page = 0; page < length; page += 1024) {
        block[page] = (byte) random.nextInt(); // So that no two chunks are alike.
      }
      buffer.slice(at, length).copyFrom(block, 0, length);
    }
  }

  private static byte[] digest(DeviceBuffer buffer) {
    MessageDigest digest;
    try {
      digest = MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("Every JVM must have SHA-256.", e);
    }
    byte[] block = new byte[BLOCK];
    for (long at = 0; at < buffer.size(); at += BLOCK) {
      int length = (int) Math.min(BLOCK, buffer.size() - at);
      buffer.slice(at, length).copyTo(block, 0, length);
      digest.update(block, 0, length);
    }
    return digest.digest();
  }

  private void print(String line) {
    if (leads) {
      System.out.println(line);
    }
  }

  static void require(boolean holds, String otherwise) {
    if (!holds) {
      throw new IllegalStateException(otherwise);
    }
  }
}
