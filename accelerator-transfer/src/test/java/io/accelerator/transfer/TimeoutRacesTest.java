package io.accelerator.transfer;

import static org.assertj.core.api.Assertions.assertThat;

import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.transfer.internal.Timer;
import io.accelerator.transfer.support.ConnectionKind;
import io.accelerator.transfer.support.TransferTestBase;
import java.io.EOFException;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Both ends use timeouts of about the time that a message takes. */
class TimeoutRacesTest extends TransferTestBase {
  private interface Transfer {
    TransferResult run() throws IOException;
  }

  /** What one end saw. */
  private static final class Outcome {
    final List<Long> sizes = new ArrayList<>();
    IOException end;
    boolean overran;

    void add(Transfer transfer) {
      long start = System.nanoTime();
      try {
        sizes.add(transfer.run().size());
      } catch (IOException e) {
        end = e.getMessage().contains("stays usable") ? null : e;
      }
      overran |= System.nanoTime() - start >= GRACE.toNanos();
    }
  }

  private static final int ROW = 1000;
  private static final Duration GRACE = Duration.ofMillis(200);

  @Test
  void exactlyTheSendsThatReturnedArrive() throws Exception {
    race(pair(), false, false, 200);
  }

  @Tag("slow")
  @ParameterizedTest
  @CsvSource({
    "UNIX, 1, on, off, false, false",
    "TCP, 3, off, off, false, false",
    "BLOCKING, 2, open-fails, off, false, false",
    "UNIX, 1, off, auto, false, false",
    "UNIX, 1, on, auto, true, true",
    "UNIX, 1, on, off, true, false",
    "UNIX, 1, on, off, false, true"
  })
  void theSameOnEveryPath(
      ConnectionKind kind,
      int connections,
      String ipc,
      String sharedMemory,
      boolean fromPool,
      boolean intoRows)
      throws Exception {
    Device there = device("sim.ipc=" + ipc, "transfer.shared-memory=" + sharedMemory);
    race(pair(device(), there, kind, connections), fromPool, intoRows, 1000);
  }

  /** A message's size is the seed of its bytes. */
  private void race(Pair pair, boolean fromPool, boolean intoRows, int messages) throws Exception {
    DeviceBuffer src =
        own(
            fromPool
                ? own(pair.here().createPool(1 << 20)).allocate(BULK)
                : pair.here().allocate(BULK));
    exchange(pair, BULK);
    CompletableFuture<Outcome> receiving =
        inBackground(() -> receiveAll(pair, intoRows ? 2 * ROW : ROW));
    Outcome sent = sendAll(pair, src, messages);
    pair.near().close();
    Outcome received = get(receiving);
    if (sent.overran || received.overran) {
      // A long pause of this JVM ended the channel, which leaves the last messages in doubt.
      int both = Math.min(sent.sizes.size(), received.sizes.size());
      assertThat(received.sizes.subList(0, both)).isEqualTo(sent.sizes.subList(0, both));
    } else {
      assertThat(sent.end).isNull();
      assertThat(received.end).isInstanceOf(EOFException.class);
      assertThat(received.sizes).isNotEmpty().isEqualTo(sent.sizes);
    }
    pair.far().close();
    eventually(() -> Timer.pending() == 0);
  }

  private static Outcome sendAll(Pair pair, DeviceBuffer buffer, int messages) {
    SplittableRandom random = new SplittableRandom(1);
    Outcome sent = new Outcome();
    for (int i = 0; i < messages && sent.end == null; i++) {
      int size = 1 + i + (random.nextInt(4) == 0 ? 0 : EAGER + random.nextInt(3 * CHUNK));
      fill(buffer.slice(0, size), size);
      sent.add(() -> pair.near().withTimeout(moment(random)).send(buffer.slice(0, size)));
    }
    return sent;
  }

  private static Outcome receiveAll(Pair pair, int pitch) {
    SplittableRandom random = new SplittableRandom(2);
    Outcome received = new Outcome();
    try (DeviceBuffer buffer = pair.there().allocate(BULK)) {
      while (received.end == null) {
        LockSupport.parkNanos(moment(random).toNanos());
        received.add(
            () -> {
              TransferResult result =
                  pair.far()
                      .withTimeout(moment(random))
                      .receiveRows(buffer, pitch, ROW, BULK / pitch);
              assertRowsHold(contents(buffer), pitch, (int) result.size());
              return result;
            });
      }
    }
    return received;
  }

  private static void assertRowsHold(byte[] rows, int pitch, int size) {
    byte[] message = new byte[size];
    for (int i = 0; i < size; i++) {
      message[i] = rows[i / ROW * pitch + i % ROW];
    }
    assertThat(Arrays.mismatch(message, pattern(size, size))).isEqualTo(-1);
  }

  private static Duration moment(SplittableRandom random) {
    return Duration.ofNanos(random.nextLong(1L << random.nextInt(12, 22)));
  }
}
