package io.accelerator.transfer.internal.channel;

import io.accelerator.DeviceBuffer;
import io.accelerator.transfer.internal.BufferChecks;
import io.accelerator.transfer.internal.PeerText;
import io.accelerator.transfer.internal.handshake.NegotiatedConfig;
import io.accelerator.transfer.internal.segment.DescriptorFields;
import io.accelerator.transfer.internal.staging.BounceBuffer;
import io.accelerator.transfer.internal.staging.MessageLayout;
import io.accelerator.transfer.internal.staging.MessageLayout.Direction;
import io.accelerator.transfer.internal.wire.Frame;
import java.io.IOException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The receiving side of the three protocols. {@link ReceiveQueue} gives it one call at a time. A
 * call that fails before it has answered the peer leaves the message for the next call. A null
 * {@link Delivery} means that an offer ended without its message: the sender withdrew it, or will
 * offer it in another way.
 */
final class Receiver {
  private static final String RING_IS_FASTER = "shared memory is faster than IPC at this size";
  private static final String UNCONFIRMED =
      "the sender runs an earlier release, which cannot confirm that a late IPC copy is intact";

  private final ChannelContext channel;
  private final NegotiatedConfig config;
  private final Inbox inbox;
  private final BounceBuffer ring;
  private final IpcCopier ipc;
  private final OfferAnswers answers;
  private final StagedReceiver staged;

  Receiver(
      ChannelContext channel,
      Inbox inbox,
      BounceBuffer ring,
      IpcCopier ipc,
      Duration confirmTimeout) {
    this.channel = channel;
    this.inbox = inbox;
    this.ring = ring;
    this.ipc = ipc;
    config = channel.config();
    answers = new OfferAnswers(channel, inbox, confirmTimeout);
    staged = new StagedReceiver(channel, answers, ring, ipc);
  }

  Delivery receive(MessageLayout target, Deadline deadline) throws IOException {
    channel.state().requireNotClosed();
    try {
      channel.devices().add(target);
      return MessageEvent.record("receive", () -> receiveNext(target, deadline));
    } catch (IOException e) {
      throw channel.failures().onCallFoundEnded(e);
    } catch (RuntimeException e) {
      throw channel.failures().onCallFailed(e);
    }
  }

  private Delivery receiveNext(MessageLayout target, Deadline deadline) throws IOException {
    channel.deviceWaiter().awaitEarlierWork(target, deadline);
    while (true) {
      IncomingMessage message = awaitMessage(deadline);
      requireFits(message, target);
      Delivery delivery =
          message instanceof IncomingMessage.Offer offer
              ? receiveOffered(offer, target, deadline)
              : receiveEager((IncomingMessage.Eager) message, target, deadline);
      if (delivery != null) {
        return delivery;
      }
      inbox.remove(message);
      if (deadline.hasPassed()) {
        throw deadline.withdrawn("a message");
      }
    }
  }

  long nextSize(Deadline deadline) throws IOException {
    channel.state().requireNotClosed();
    try {
      return awaitMessage(deadline).size();
    } catch (IOException e) {
      throw channel.failures().onCallFoundEnded(e);
    }
  }

  long skip(Deadline deadline) throws IOException {
    channel.state().requireNotClosed();
    try {
      // The caller means the message that it has seen, even if that has been withdrawn since.
      IncomingMessage message = inbox.seen();
      if (message == null) {
        message = awaitMessage(deadline);
      }
      if (message instanceof IncomingMessage.Offer offer) {
        if (!offer.isWithdrawn()) {
          channel.state().requireNotEnded();
        }
        answers.answer(offer, Frame.Type.REFUSE, "It was skipped.", deadline);
      } else {
        answers.acknowledge((IncomingMessage.Eager) message, deadline);
      }
      return message.size();
    } catch (IOException e) {
      throw channel.failures().onCallFoundEnded(e);
    }
  }

  /** An eager message can be received after the channel has ended, but an offer cannot. */
  private IncomingMessage awaitMessage(Deadline deadline) throws IOException {
    if (inbox.first() instanceof IncomingMessage.Offer) {
      channel.waiter().poll(); // Its withdrawal may lie unread in shared memory.
    }
    IncomingMessage message = inbox.first();
    while (message == null) {
      channel.waiter().await(() -> inbox.first() != null, deadline, "a message");
      message = inbox.first();
    }
    if (message instanceof IncomingMessage.Offer) {
      channel.state().requireNotEnded();
    }
    inbox.markSeen(message);
    return message;
  }

  private static void requireFits(IncomingMessage message, MessageLayout target) {
    BufferChecks.requireOpen(target.buffer());
    if (message.size() > target.size()) {
      throw new IndexOutOfBoundsException(
          "Cannot receive a message of %s bytes: the destination has room for %s. It is still next, so receive it into a larger buffer, or skip() it."
              .formatted(message.size(), target.size()));
    }
  }

  private Delivery receiveEager(
      IncomingMessage.Eager message, MessageLayout target, Deadline deadline) {
    ring.copyNow(Direction.UNPACK, target, (int) message.size(), message.position());
    answers.acknowledge(message, deadline);
    return Delivery.eager(message.size(), config.paths());
  }

  /** Chooses how to take an offer, now that the destination is known. */
  private @Nullable Delivery receiveOffered(
      IncomingMessage.Offer offer, MessageLayout target, Deadline deadline) throws IOException {
    DescriptorFields descriptor = offer.descriptor();
    if (descriptor == null) {
      return staged.throughHost(offer, target, offer.whyStaged(), deadline);
    }
    if (offer.type() == Frame.Type.OFFER_DEVICE) {
      return staged.throughDevice(offer, descriptor, target, deadline);
    }
    if (target.isScattered()) {
      return receiveScattered(offer, target, deadline);
    }
    if (config.ringIsFaster(offer.size())
        && !config.ipcRequired()
        && onOneGpu(descriptor, target)) {
      return staged.throughHost(offer, target, RING_IS_FASTER, deadline);
    }
    return receiveByIpc(offer, descriptor, target, deadline);
  }

  /** Only a copy within one GPU makes it switch between the two processes. */
  private static boolean onOneGpu(DescriptorFields source, MessageLayout target) {
    return target.buffer() instanceof DeviceBuffer buffer
        && source.deviceUuid().equals(buffer.device().uuid().orElse(null));
  }

  /** IPC is one contiguous copy, so an offer of it to rows or blocks is staged. */
  private @Nullable Delivery receiveScattered(
      IncomingMessage.Offer offer, MessageLayout target, Deadline deadline) throws IOException {
    String why = "the destination is " + target.shape();
    if (config.ipcRequired()) {
      throw NegotiatedConfig.ipcRequiredFailure(receiving(offer), why);
    }
    if (config.ringIsFaster(offer.size()) || target.isPageable()) {
      return staged.throughHost(offer, target, why, deadline);
    }
    if (config.paths().stagingBytes() == 0) {
      String whyOnHost = SendRoute.withoutDevice(why, config.paths().whyNoStaging());
      return staged.throughHost(offer, target, whyOnHost, deadline);
    }
    answers.answer(offer, Frame.Type.RESTAGE, why, deadline);
    return null;
  }

  /** Copies from the sender's memory if that works, and otherwise stages the message. */
  private @Nullable Delivery receiveByIpc(
      IncomingMessage.Offer offer,
      DescriptorFields descriptor,
      MessageLayout target,
      Deadline deadline)
      throws IOException {
    if (!(target.buffer() instanceof DeviceBuffer own && own.device() == ipc.device())) {
      // The copy would wait for the default stream by itself, where nothing can end the wait.
      channel.deviceWaiter().awaitDefaultStream(ipc.device(), deadline);
    }
    if (offer.isWithdrawn()) {
      return null;
    }
    String whyNoIpc = ipc.tryCopy(descriptor, target.buffer(), deadline);
    if (whyNoIpc == null) {
      if (!config.canConfirm()) {
        return acceptUnconfirmed(offer, target, deadline);
      }
      boolean confirmed = channel.watchdog().call(deadline, () -> answers.awaitConfirmation(offer));
      return confirmed ? Delivery.ipc(offer.size()) : null;
    }
    if (!config.ipcRequired()) {
      return staged.throughHost(offer, target, PeerText.printable(whyNoIpc), deadline);
    }
    channel.waiter().poll(); // A sender that has withdrawn may have freed the memory.
    if (offer.isWithdrawn()) {
      return null;
    }
    answers.answer(offer, Frame.Type.REFUSE, "IPC is required, but " + whyNoIpc + ".", deadline);
    throw NegotiatedConfig.ipcRequiredFailure(receiving(offer), whyNoIpc);
  }

  private static String receiving(IncomingMessage message) {
    return "receive a message of " + message.size() + " bytes";
  }

  /** A sender of version 1 cannot be asked, so a copy that ended late is staged all over again. */
  private @Nullable Delivery acceptUnconfirmed(
      IncomingMessage.Offer offer, MessageLayout target, Deadline deadline) throws IOException {
    boolean late = answers.isLateForVersion1();
    channel.waiter().poll();
    channel.state().requireNotEnded();
    if (late && !config.ipcRequired()) {
      return staged.throughHost(offer, target, UNCONFIRMED, deadline);
    }
    answers.answer(offer, Frame.Type.DONE, "", deadline);
    return Delivery.ipc(offer.size());
  }
}
