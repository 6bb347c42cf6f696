package io.accelerator.transfer;

import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.model.AcceleratorException;
import io.accelerator.transfer.TransferResult.Protocol;
import io.accelerator.transfer.internal.TransferSettings;
import io.accelerator.transfer.internal.wire.Frame;
import io.accelerator.transfer.internal.wire.Session;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.Map;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;

/** The sending half of a channel. It sends one message at a time, which keeps them in order. */
final class Sender implements AutoCloseable {
  /** How a message is to go, and the body of its offer: a descriptor, or the reason for staging. */
  static final class Route {
    static final Route EAGER = new Route(Protocol.EAGER, new byte[0], "");
    static final Route FROM_HOST = staged("the source is host memory");

    final Protocol protocol;
    final byte[] offer;
    final String whyStaged;

    private Route(Protocol protocol, byte[] offer, String whyStaged) {
      this.protocol = protocol;
      this.offer = offer;
      this.whyStaged = Words.printable(whyStaged);
    }

    static Route ipc(SegmentDescriptor descriptor) {
      return new Route(Protocol.IPC, descriptor.toBytes(), "");
    }

    static Route staged(String why) {
      return new Route(Protocol.STAGED, Words.encode(why), why);
    }
  }

  /** An offer, and what the first link's reader has heard about it. */
  private static final class Answers {
    final int sequence;
    final boolean canBePulled;
    volatile @Nullable String grant;
    volatile @Nullable String refusal;
    volatile boolean over;

    Answers(int sequence, boolean canBePulled) {
      this.sequence = sequence;
      this.canBePulled = canBePulled;
    }
  }

  private final Device device;
  private final Terms terms;
  private final Session session;
  private final Credits credits;
  private final Chunks chunks;

  /** A descriptor holds while its buffer is open, and making one takes several driver calls. */
  private final Map<DeviceBuffer, Route> exported =
      Collections.synchronizedMap(new WeakHashMap<>());

  private @Nullable Staging eager;
  private int nextSequence;
  private volatile @Nullable Answers answers;

  Sender(Device device, Terms terms, Session session, Credits credits) {
    this.device = device;
    this.terms = terms;
    this.session = session;
    this.credits = credits;
    chunks = new Chunks(device, terms);
  }

  /** Chooses the route, or refuses the message. Any thread may ask. */
  Route route(Rows source) {
    Buffers.requireOpen(source.buffer());
    if (source.size() > terms.maxMessage()) {
      throw new IllegalArgumentException(
          "Cannot send %s bytes: the limit is %s. Send slices, or raise %s at both ends."
              .formatted(source.size(), terms.maxMessage(), TransferSettings.MAX_MESSAGE));
    }
    if (source.size() <= terms.eagerLimit()) {
      return Route.EAGER;
    }
    if (!(source.buffer() instanceof DeviceBuffer buffer)) {
      return Route.FROM_HOST;
    }
    Route known = source.isStrided() ? null : exported.get(buffer);
    if (known != null) {
      return known;
    }
    String why = source.isStrided() ? "the source is strided" : whyNoIpc(buffer);
    if (why == null) {
      try {
        Route route = Route.ipc(Exports.describe(buffer));
        exported.put(buffer, route);
        return route;
      } catch (AcceleratorException e) {
        Pinner.rethrowIfLost(e);
        why = "the source could not be exported (" + e.getMessage() + ")";
      }
    }
    if (terms.ipcRequired()) {
      throw Handshake.ipcRequired("send " + buffer, why);
    }
    return Route.staged(why);
  }

  private @Nullable String whyNoIpc(DeviceBuffer buffer) {
    String why = terms.whyNoIpc() == null ? Exports.whyNot(buffer) : terms.whyNoIpc();
    if (why == null && !terms.sharedDevices().contains(buffer.device().uuid().orElseThrow())) {
      return "the receiver does not have the source's device";
    }
    return why;
  }

  TransferResult send(Rows source, Route route) throws IOException {
    session.requireAlive();
    return route.protocol == Protocol.EAGER ? sendEager(source) : offer(source, route);
  }

  private TransferResult sendEager(Rows source) throws IOException {
    int size = (int) source.size();
    if (eager == null) {
      eager = new Staging(device, Chunks.LEAD + terms.eagerLimit());
    }
    eager.prepareFor(source);
    if (source.isStrided()) {
      Buffers.awaitDefaultStream(source.buffer());
      source.pack(0, size, eager, Chunks.LEAD);
      eager.finish(source);
    } else {
      source.buffer().copyTo(eager.memory(Chunks.LEAD, size)); // It orders itself, in one wait.
    }
    ByteBuffer frame = eager.bytes(Chunks.LEAD - Frame.BYTES, Frame.BYTES + size);
    session.await(() -> credits.canSend(size));
    credits.sent(size);
    session.write(0, Frame.payload(Frame.Type.EAGER, nextSequence++, credits.repay(), frame));
    return TransferResult.eager(size);
  }

  private TransferResult offer(Rows source, Route route) throws IOException {
    Buffers.awaitDefaultStream(source.buffer());
    boolean byIpc = route.protocol == Protocol.IPC;
    if (!byIpc) {
      chunks.prepareFor(source); // A failure after the offer would end the channel.
    }
    Answers heard = new Answers(nextSequence++, byIpc);
    answers = heard;
    try {
      Frame.Type type = byIpc ? Frame.Type.OFFER_IPC : Frame.Type.OFFER_STAGED;
      session.send(type, heard.sequence, source.size(), route.offer);
    } catch (IOException e) {
      session.awaitDisconnect(); // The offer may have got through.
      throw e;
    }
    session.awaitAnswer(() -> heard.over || heard.grant != null);
    String grant = heard.grant;
    if (grant != null) {
      stage(source, heard);
      return TransferResult.staged(source.size(), byIpc ? grant : route.whyStaged);
    }
    if (heard.refusal != null) {
      throw new AcceleratorException(
          AcceleratorException.Kind.UNAVAILABLE,
          "The receiver refused a message of %s bytes: %s".formatted(source.size(), heard.refusal));
    }
    return TransferResult.ipc(source.size());
  }

  private void stage(Rows source, Answers heard) throws IOException {
    try {
      new StagedSend(session, chunks, heard.sequence, source).run(terms.links());
    } catch (RuntimeException | Error e) {
      session.end(e, "It could not stage the message that it had offered.");
      throw e;
    }
    session.awaitAnswer(() -> heard.over);
  }

  /** Takes a GRANT, DONE or REFUSE frame. */
  void answer(Frame frame, ByteBuffer body) throws ProtocolException {
    Answers heard = answers;
    if (heard == null || heard.over || heard.sequence != frame.sequence()) {
      throw frame.unexpected();
    }
    boolean granted = heard.grant != null;
    if (frame.type() == Frame.Type.DONE ? !granted && !heard.canBePulled : granted) {
      throw frame.unexpected();
    }
    if (frame.type() == Frame.Type.GRANT) {
      heard.grant = Words.decode(body);
    } else {
      heard.refusal = frame.type() == Frame.Type.REFUSE ? Words.decode(body) : null;
      heard.over = true;
    }
  }

  @Override
  public void close() {
    Closer closer = new Closer();
    if (eager != null) {
      closer.then(eager::close);
    }
    closer.then(chunks::close).finish();
  }
}
