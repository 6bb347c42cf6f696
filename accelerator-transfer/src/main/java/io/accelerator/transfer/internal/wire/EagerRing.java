package io.accelerator.transfer.internal.wire;

/**
 * Places eager messages in the buffer that holds them until they are received. {@link EagerCredits}
 * keeps the sender from overwriting one. The receiver places them, or with shared memory the
 * sender.
 */
public final class EagerRing {
  private final int window;
  private int position;

  public EagerRing(int eagerLimit) {
    window = EagerCredits.window(eagerLimit);
  }

  /** Returns a window, and room for a message that starts near its end, so that none wraps. */
  public static int bytesNeeded(int eagerLimit) {
    return EagerCredits.window(eagerLimit) + eagerLimit;
  }

  /** Returns where the next message starts. */
  public int position() {
    return position;
  }

  /** Starts an empty ring again, since a device reaches the pages that it has just used sooner. */
  public void rewind() {
    position = 0;
  }

  public void advance(int size) {
    position = (position + EagerCredits.cost(size)) % window;
  }
}
