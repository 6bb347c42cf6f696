package io.accelerator.transfer;

import static org.assertj.core.api.Assertions.assertThat;

import io.accelerator.DeviceBuffer;
import io.accelerator.transfer.internal.Timer;
import io.accelerator.transfer.support.ConnectionKind;
import io.accelerator.transfer.support.TransferTestBase;
import java.io.EOFException;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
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

  private static final Duration GRACE = Duration.ofMillis(200);

  @Test
  void exactlyTheSendsThatReturnedArrive() throws Exception {
    race(ConnectionKind.UNIX, 1, "on", 200);
  }

  @Tag("slow")
  @ParameterizedTest
  @CsvSource({"UNIX, 1, on", "TCP, 3, off", "BLOCKING, 2, open-fails", "BLOCKING, 1, on"})
  void theSameOnEveryKindOfConnection(ConnectionKind kind, int connections, String ipc)
      throws Exception {
    race(kind, connections, ipc, 2000);
  }

  /** A message's size is its identity, and the seed of its bytes. */
  private void race(ConnectionKind kind, int connections, String ipc, int messages)
      throws Exception {
    Pair pair = pair(device(), device("sim.ipc=" + ipc), kind, connections);
    exchange(pair, BULK);
    CompletableFuture<Outcome> receiving = inBackground(() -> receiveAll(pair));
    Outcome sent = sendAll(pair, messages);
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

  private Outcome sendAll(Pair pair, int messages) {
    SplittableRandom random = new SplittableRandom(1);
    Outcome sent = new Outcome();
    DeviceBuffer buffer = own(pair.here().allocate(BULK));
    for (int i = 0; i < messages && sent.end == null; i++) {
      int size = 1 + i + (random.nextInt(4) == 0 ? 0 : EAGER + random.nextInt(3 * CHUNK));
      fill(buffer.slice(0, size), size);
      sent.add(() -> pair.near().withTimeout(moment(random)).send(buffer.slice(0, size)));
    }
    return sent;
  }

  private static Outcome receiveAll(Pair pair) {
    SplittableRandom random = new SplittableRandom(2);
    Outcome received = new Outcome();
    try (DeviceBuffer buffer = pair.there().allocate(BULK)) {
      while (received.end == null) {
        LockSupport.parkNanos(moment(random).toNanos());
        received.add(
            () -> {
              TransferResult result = pair.far().withTimeout(moment(random)).receive(buffer);
              assertHolds(buffer.slice(0, result.size()), result.size());
              return result;
            });
      }
    }
    return received;
  }

  private static Duration moment(SplittableRandom random) {
    return Duration.ofNanos(random.nextLong(1L << random.nextInt(12, 22)));
  }
}
