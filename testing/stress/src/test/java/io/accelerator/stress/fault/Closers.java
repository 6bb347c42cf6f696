package io.accelerator.stress.fault;

import io.accelerator.Accelerator;
import io.accelerator.MemoryBuffer;
import io.accelerator.model.AcceleratorException;
import io.accelerator.stress.Tasks;
import io.accelerator.transfer.BufferChannel;
import java.time.Duration;
import java.util.concurrent.CompletionException;

/** The different ways to close an object. Each returns when the object is closed. */
final class Closers {
  static final int WAYS = 3;

  private Closers() {}

  /** Way 0 is the plain {@code close()}, and so is any way that the object does not have. */
  static void close(AutoCloseable object, int way) throws Exception {
    if (object instanceof Accelerator accelerator && way > 0) {
      closeInTime(accelerator, way == 1 ? Duration.ZERO : Tasks.PATIENCE);
    } else if (object instanceof MemoryBuffer buffer && way == 1) {
      buffer.closeAsync().join();
    } else if (object instanceof BufferChannel channel && way == 1) {
      channel.abort();
    } else {
      object.close();
    }
  }

  /** The first try may give up. */
  static void closeInTime(Accelerator accelerator, Duration firstTry) {
    if (!accelerator.close(firstTry) && !accelerator.close(Tasks.PATIENCE)) {
      throw new AssertionError("Closing gave up twice.");
    }
  }

  /** Returns whether this is how a future fails when closing has run out of time. */
  static boolean isAbandonment(Throwable thrown) {
    Throwable failure = thrown instanceof CompletionException ? thrown.getCause() : thrown;
    return failure instanceof AcceleratorException e
        && e.kind() == AcceleratorException.Kind.BUSY
        && e.getMessage().contains("abandoned");
  }

  static Void ignoreAbandonment(Throwable thrown) {
    if (!isAbandonment(thrown)) {
      throw new CompletionException(thrown);
    }
    return null;
  }
}
