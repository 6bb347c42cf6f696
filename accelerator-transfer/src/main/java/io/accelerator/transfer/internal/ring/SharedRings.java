package io.accelerator.transfer.internal.ring;

/** The shared memory of one end of a channel: a file for each direction, and their stream. */
public record SharedRings(RingFile outgoing, RingFile incoming, SharedStream stream) {
  public SharedRings(RingFile outgoing, RingFile incoming) {
    this(outgoing, incoming, new SharedStream(outgoing, incoming));
  }

  /** Unmaps both files. Call it when the rings are unpinned and no copy uses them. */
  public void unmap() {
    stream.close();
    outgoing.close();
    incoming.close();
  }
}
