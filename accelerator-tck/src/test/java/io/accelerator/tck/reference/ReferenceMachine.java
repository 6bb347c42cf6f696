package io.accelerator.tck.reference;

import static io.accelerator.model.AcceleratorException.Kind.INVALID;

import io.accelerator.internal.util.Poll;
import io.accelerator.model.AcceleratorException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;

/**
 * The state that the reference provider's simulated processes share: streams and IPC exports. It
 * has no threads, and its monitor guards all the streams.
 */
public final class ReferenceMachine implements AutoCloseable {
  /** When queued work runs. These are the two extremes that the SPI allows. */
  public enum Scheduling {
    /** Work is done before the call that queues it returns, unless a gate blocks it. */
    EAGER,

    /** Work is done only after it was flushed and a caller has asked about that work. */
    LAZY
  }

  public final Scheduling scheduling;
  public final List<ReferenceStream> queues = new CopyOnWriteArrayList<>();
  private final Map<Long, Object> exports = new ConcurrentHashMap<>();
  private final AtomicLong ids = new AtomicLong();
  private volatile boolean closed;

  public ReferenceMachine(Scheduling scheduling) {
    this.scheduling = scheduling;
  }

  public long newId() {
    return ids.incrementAndGet();
  }

  synchronized void runReadyWork() {
    boolean moved = scheduling == Scheduling.EAGER;
    while (moved) {
      moved = false;
      for (ReferenceStream queue : queues) {
        moved |= queue.advance();
      }
    }
  }

  /** Waits until the condition holds or the machine is closed. It keeps the interrupt flag. */
  public void await(BooleanSupplier condition) {
    Poll.until(() -> closed || condition.getAsBoolean());
  }

  byte[] export(Object entry) {
    long id = newId();
    exports.put(id, entry);
    return ByteBuffer.allocate(Long.BYTES).putLong(id).array();
  }

  void revoke(byte[] token) {
    exports.remove(ByteBuffer.wrap(token).getLong());
  }

  void revokeAll(Object entry) {
    exports.values().removeIf(entry::equals);
  }

  public <T> T open(byte[] token, Class<T> type) {
    if (token.length != Long.BYTES) {
      throw new IllegalArgumentException("A token has 8 bytes.");
    }
    Object entry = exports.get(ByteBuffer.wrap(token).getLong());
    if (!type.isInstance(entry)) {
      throw new AcceleratorException(INVALID, "The token is garbled or stale.");
    }
    return type.cast(entry);
  }

  /** Ends every wait, so that a mutant that hangs leaves no thread behind. */
  @Override
  public void close() {
    closed = true;
  }
}
