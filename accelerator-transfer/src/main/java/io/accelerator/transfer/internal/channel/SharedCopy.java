package io.accelerator.transfer.internal.channel;

import io.accelerator.MemoryBuffer;
import io.accelerator.transfer.internal.handshake.LocalPaths;
import io.accelerator.transfer.internal.staging.BounceBuffer;
import io.accelerator.transfer.internal.staging.CopyStream;
import io.accelerator.transfer.internal.staging.MessageLayout;
import io.accelerator.transfer.internal.staging.MessageLayout.Direction;
import io.accelerator.transfer.internal.wire.Frame;
import java.io.IOException;
import java.util.function.LongSupplier;

/**
 * One end's half of a staged message that goes through memory which both ends have mapped: a ring
 * in shared host memory, or the sender's device buffer. Byte {@code n} of the message passes
 * through byte {@code n % capacity} of that memory.
 *
 * <p>Each end copies pieces as far as the other's count allows, and reports its own count as the
 * copies finish: the sender in {@code FILLED} frames, and the receiver in {@code EMPTIED} frames.
 */
final class SharedCopy implements AutoCloseable {
  private static final int MAX_PENDING = 4;

  private final ChannelContext channel;
  private final CopyStream copies;
  private final MemoryBuffer shared;
  private final long pieceBytes;

  /** Where each pending piece ends. Piece {@code i} has slot {@code i % MAX_PENDING}. */
  private final long[] ends = new long[MAX_PENDING];

  private long piecesQueued;
  private long piecesDone;
  private long bytesQueued;
  private boolean mayBeCopying;

  /** Saves asking twice, since a query that says yes can cost as much as queueing a copy. */
  private boolean oldestSeenDone;

  private SharedCopy(
      ChannelContext channel, CopyStream copies, MemoryBuffer shared, long pieceBytes) {
    this.channel = channel;
    this.copies = copies;
    this.shared = shared;
    this.pieceBytes = pieceBytes;
  }

  /** Pieces let the sender's downloads overlap with the receiver's uploads. */
  static SharedCopy throughRing(ChannelContext channel, BounceBuffer ring, MessageLayout message) {
    ring.prepareFor(message);
    return new SharedCopy(
        channel, ring.copies(), ring.memory(), LocalPaths.pieceBytes(channel.config().chunkSize()));
  }

  /** Two processes' copies on one GPU take turns, at a cost, so each piece fills the buffer. */
  static SharedCopy throughDevice(ChannelContext channel, CopyStream copies, MemoryBuffer buffer) {
    return new SharedCopy(channel, copies, buffer, buffer.size());
  }

  /** Starts on the first piece before the receiver has answered. The memory must be free. */
  void packAhead(MessageLayout source) {
    queue(Direction.PACK, source, source.size());
  }

  void send(MessageLayout source, int sequence, LongSupplier emptied) throws IOException {
    long size = source.size();
    run(
        Direction.PACK,
        source,
        size,
        sequence,
        () -> shared.size() + Math.min(emptied.getAsLong(), size - shared.size()));
  }

  void receive(MessageLayout target, long size, int sequence, LongSupplier filled)
      throws IOException {
    if (size > shared.size()) {
      run(Direction.UNPACK, target, size, sequence, filled);
      return;
    }
    // The sender needs no room back, so the pieces need no events.
    while (bytesQueued < size) {
      channel.waiter().await(() -> bytesQueued < filled.getAsLong());
      copyPiece(Direction.UNPACK, target, filled.getAsLong());
    }
    copies.awaitAll();
    channel.state().requireNotEnded();
  }

  private void run(
      Direction direction, MessageLayout message, long size, int sequence, LongSupplier limit)
      throws IOException {
    for (long done = 0; done < size; ) {
      channel.state().requireNotEnded();
      if (oldestIsDone()) {
        report(direction, sequence, size, done, ends[slot(piecesDone)]);
        done = ends[slot(piecesDone++)];
        oldestSeenDone = false;
      } else if (canQueue(limit)) {
        queue(direction, message, limit.getAsLong());
      } else if (piecesDone == piecesQueued) {
        channel.waiter().await(() -> canQueue(limit));
      } else if (!channel.waiter().pollBriefly(() -> canQueue(limit) || oldestIsDone())) {
        copies.await(slot(piecesDone));
        oldestSeenDone = true;
      }
    }
    mayBeCopying = false;
  }

  /** Waits for the copies of a message that did not finish, so that none uses its memory later. */
  @Override
  public void close() {
    if (mayBeCopying) {
      copies.awaitAll();
    }
  }

  private boolean oldestIsDone() {
    if (!oldestSeenDone && piecesDone < piecesQueued) {
      oldestSeenDone = copies.isDone(slot(piecesDone));
    }
    return oldestSeenDone;
  }

  private boolean canQueue(LongSupplier limit) {
    return piecesQueued - piecesDone < MAX_PENDING && bytesQueued < limit.getAsLong();
  }

  private void queue(Direction direction, MessageLayout message, long limit) {
    copyPiece(direction, message, limit);
    copies.record(slot(piecesQueued));
    ends[slot(piecesQueued++)] = bytesQueued;
  }

  private void copyPiece(Direction direction, MessageLayout message, long limit) {
    mayBeCopying = true;
    long at = bytesQueued % shared.size();
    long length = Math.min(Math.min(pieceBytes, limit - bytesQueued), shared.size() - at);
    copies.copy(direction, message, bytesQueued, shared.slice(at, length));
    bytesQueued += length;
  }

  private void report(Direction direction, int sequence, long size, long before, long now)
      throws IOException {
    if (direction == Direction.PACK) {
      channel.writer().writeControl(Frame.Type.FILLED, sequence, now, FrameWriter.NO_BODY);
    } else if (before < size - shared.size()) { // Otherwise the sender has room for all the rest.
      channel.writer().writeControl(Frame.Type.EMPTIED, sequence, now, FrameWriter.NO_BODY);
    }
  }

  private static int slot(long piece) {
    return (int) (piece % MAX_PENDING);
  }
}
