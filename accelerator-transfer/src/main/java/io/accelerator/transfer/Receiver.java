package io.accelerator.transfer;

import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceStream;
import io.accelerator.MemoryBuffer;
import io.accelerator.model.AcceleratorException;
import io.accelerator.transfer.internal.wire.Frame;
import io.accelerator.transfer.internal.wire.Session;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.ProtocolException;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * The receiving half of a channel, which takes one message at a time. A call that fails before it
 * has answered leaves the message for the next.
 */
final class Receiver implements AutoCloseable {
  private static final byte[] NO_BODY = {};

  private final Device device;
  private final Terms terms;
  private final Session session;
  private final Credits credits;
  private final Inbox inbox;
  private final Chunks chunks;
  private final SegmentImporter importer;
  private final ReentrantLock pulling = new ReentrantLock();
  private volatile @Nullable StagedReceive staged;
  private @Nullable DeviceStream pullStream;

  Receiver(Device device, Terms terms, Session session, Credits credits, Inbox inbox) {
    this.device = device;
    this.terms = terms;
    this.session = session;
    this.credits = credits;
    this.inbox = inbox;
    chunks = new Chunks(device, terms);
    importer = SegmentImporter.create(device.accelerator());
  }

  /** Waits for the next message. Eager ones outlast their sender, and an offer does not. */
  Inbox.Message next() throws IOException {
    session.await(inbox::hasMessage);
    Inbox.Message message = inbox.first();
    if (message instanceof Inbox.Offer) {
      session.requireAlive();
    }
    return message;
  }

  TransferResult receive(Rows target) throws IOException {
    Buffers.awaitDefaultStream(target.buffer());
    Inbox.Message message = next();
    Buffers.requireOpen(target.buffer());
    if (message.size() > target.size()) {
      throw new IndexOutOfBoundsException(
          "Cannot receive a message of %s bytes: the destination has room for %s. It is still next, so receive it into a larger buffer, or skip() it."
              .formatted(message.size(), target.size()));
    }
    if (message instanceof Inbox.Offer offer) {
      return accept(offer, target);
    }
    inbox.copy((Inbox.Eager) message, target);
    finishEager(message);
    return TransferResult.eager(message.size());
  }

  long skip() throws IOException {
    Inbox.Message message = next();
    if (message instanceof Inbox.Offer offer) {
      finish(Frame.Type.REFUSE, offer, Words.encode("It was skipped."));
    } else {
      finishEager(message);
    }
    return message.size();
  }

  private void finishEager(Inbox.Message message) {
    inbox.removeFirst();
    if (credits.received((int) message.size())) {
      tell(Frame.Type.CREDIT, 0, credits.repay());
    }
  }

  private TransferResult accept(Inbox.Offer offer, Rows target) throws IOException {
    SegmentDescriptor descriptor = offer.descriptor();
    if (descriptor == null) {
      return stage(offer, target, offer.whyStaged());
    }
    if (target.isStrided() && terms.ipcRequired()) {
      throw Handshake.ipcRequired("receive into rows", "the destination is strided");
    }
    String why =
        target.isStrided() ? "the destination is strided" : pull(descriptor, target.buffer());
    if (why == null) {
      // A sender that has left may have reused its memory during the copy.
      session.poll();
      session.requireAlive();
      finish(Frame.Type.DONE, offer, NO_BODY);
      return TransferResult.ipc(offer.size());
    }
    if (terms.ipcRequired()) {
      finish(Frame.Type.REFUSE, offer, Words.encode("IPC is required, but " + why + "."));
      throw Handshake.ipcRequired("receive a message of " + offer.size() + " bytes", why);
    }
    return stage(offer, target, Words.printable(why));
  }

  /** Copies from the sender's memory, or returns why it cannot. */
  private @Nullable String pull(SegmentDescriptor descriptor, MemoryBuffer dst) throws IOException {
    pulling.lock();
    try {
      session.requireAlive();
      SegmentImporter.Loan source;
      try {
        source = importer.borrow(descriptor);
      } catch (AcceleratorException | IllegalArgumentException e) {
        Pinner.rethrowIfLost(e);
        return "the receiver could not open the IPC handle (" + e.getMessage() + ")";
      }
      try {
        copy(source.memory(), dst);
      } finally {
        source.giveBack().run();
      }
      return null;
    } finally {
      pulling.unlock();
    }
  }

  /**
   * A stream that need not follow the default one, and is polled, ends a few microseconds sooner.
   */
  private void copy(DeviceBuffer src, MemoryBuffer dst) {
    if (!(dst instanceof DeviceBuffer onDevice) || onDevice.device() != device) {
      dst.copyFrom(src);
      return;
    }
    DeviceStream stream = pullStream == null ? device.createStream() : pullStream;
    pullStream = stream;
    stream.copy(src, dst);
    for (long start = System.nanoTime(); !stream.isIdle(); ) {
      if (System.nanoTime() - start >= session.spinNanos()) {
        stream.synchronize();
        return;
      }
    }
  }

  private TransferResult stage(Inbox.Offer offer, Rows target, String why) throws IOException {
    Rows held = target.retain();
    try {
      collect(offer, new StagedReceive(offer, held, chunks), why);
    } finally {
      held.buffer().close();
    }
    inbox.removeFirst();
    tell(Frame.Type.DONE, offer.sequence(), 0);
    return TransferResult.staged(offer.size(), why);
  }

  private void collect(Inbox.Offer offer, StagedReceive incoming, String why) throws IOException {
    staged = incoming;
    try {
      try {
        session.send(Frame.Type.GRANT, offer.sequence(), 0, Words.encode(why));
        session.await(incoming::isOver);
      } finally {
        incoming.stop();
      }
      incoming.requireWhole();
    } catch (ProtocolException | RuntimeException | Error e) {
      session.end(e, "It could not store the message that it was receiving.");
      throw e;
    } finally {
      staged = null;
    }
  }

  /** Returns the message whose chunks are due, if any. */
  @Nullable StagedReceive staged() {
    return staged;
  }

  private void finish(Frame.Type answer, Inbox.Offer offer, byte[] body) throws IOException {
    inbox.removeFirst();
    session.send(answer, offer.sequence(), 0, body);
  }

  /** Sends a frame whose loss takes nothing from a message that is here. The next call sees it. */
  private void tell(Frame.Type type, int sequence, long value) {
    try {
      if (!session.hasEnded()) {
        session.send(type, sequence, value, NO_BODY);
      }
    } catch (IOException e) {
      System.getLogger(Receiver.class.getPackageName()).log(Level.DEBUG, "Sending " + type, e);
    }
  }

  /** Waits for a copy from the peer's memory, once the session has ended, and unmaps all of it. */
  void stopPulling() {
    pulling.lock();
    try {
      importer.close();
    } finally {
      pulling.unlock();
    }
  }

  @Override
  public void close() {
    Closer closer = new Closer();
    if (pullStream != null) {
      closer.then(pullStream::close);
    }
    closer.then(inbox::close).then(chunks::close).finish();
  }
}
