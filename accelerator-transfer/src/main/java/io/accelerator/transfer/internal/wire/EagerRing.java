package io.accelerator.transfer.internal.wire;

/**
 * Places eager messages in the buffer that holds them until they are received. {@link EagerCredits}
 * keeps the sender from overwriting one. With shared memory, both ends work out the same places.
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

  public void advance(int size) {
    position = (position + EagerCredits.cost(size)) % window;
  }
}
