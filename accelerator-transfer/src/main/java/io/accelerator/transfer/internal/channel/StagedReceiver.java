package io.accelerator.transfer.internal.channel;

import io.accelerator.model.AcceleratorException;
import io.accelerator.transfer.internal.PeerText;
import io.accelerator.transfer.internal.handshake.LocalPaths;
import io.accelerator.transfer.internal.segment.DescriptorFields;
import io.accelerator.transfer.internal.segment.SegmentMapper;
import io.accelerator.transfer.internal.staging.BounceBuffer;
import io.accelerator.transfer.internal.staging.CopyStream;
import io.accelerator.transfer.internal.staging.MessageLayout;
import io.accelerator.transfer.internal.wire.Frame;
import java.io.IOException;
import java.net.ProtocolException;
import org.jspecify.annotations.Nullable;

/**
 * Grants an offer and takes its bytes, on any of the three paths. A null {@link Delivery} or a
 * false result means that the sender withdrew the offer instead of sending them.
 */
final class StagedReceiver {
  private final ChannelContext channel;
  private final OfferAnswers answers;
  private final BounceBuffer ring;
  private final IpcCopier ipc;
  private final ChunkBuffers chunks;
  private final CopyStream deviceCopies;

  StagedReceiver(ChannelContext channel, OfferAnswers answers, BounceBuffer ring, IpcCopier ipc) {
    this.channel = channel;
    this.answers = answers;
    this.ring = ring;
    this.ipc = ipc;
    chunks = new ChunkBuffers(channel.memory(), channel.config());
    deviceCopies = channel.memory().newCopyStream();
  }

  /** Receives through shared memory if the channel has it, and otherwise from the connections. */
  @Nullable Delivery throughHost(
      IncomingMessage.Offer offer, MessageLayout target, String why, Deadline deadline)
      throws IOException {
    LocalPaths paths = channel.config().paths();
    MessageLayout retained = target.retain();
    try {
      SerialExecutor.Call<Boolean> transfer;
      if (paths.rings() == null) {
        StagedReceive incoming = new StagedReceive(offer, retained, chunks);
        transfer = () -> grantAndAwaitChunks(offer, incoming, why);
      } else {
        SharedCopy copy = SharedCopy.throughRing(channel, ring, retained);
        transfer = () -> grantAndCopy(offer, Frame.Type.GRANT, why, copy, retained);
      }
      if (!channel.watchdog().call(deadline, transfer)) {
        return null;
      }
    } finally {
      retained.buffer().close();
    }
    answers.acknowledge(offer, deadline);
    return Delivery.stagedOnHost(offer.size(), why, paths);
  }

  /** Receives through the sender's device buffer, or through the host if that will not do. */
  @Nullable Delivery throughDevice(
      IncomingMessage.Offer offer, DescriptorFields buffer, MessageLayout target, Deadline deadline)
      throws IOException {
    if (target.isPageable()) {
      return fallBack(offer, target, "the destination is pageable host memory", deadline);
    }
    if (!target.isOnDevice()) {
      ring.prepareFor(target); // Refuses another accelerator's buffer.
      channel.deviceWaiter().awaitDefaultStream(ipc.device(), deadline);
    }
    SegmentMapper.Lease lease;
    try {
      lease = ipc.leaseStaging(buffer, deadline);
    } catch (AcceleratorException | IllegalArgumentException e) {
      return fallBack(offer, target, IpcCopier.whyNotOpened(e), deadline);
    }
    try {
      SharedCopy copy = SharedCopy.throughDevice(channel, deviceCopies, lease.memory());
      return copyAndConfirm(offer, copy, target, deadline)
          ? Delivery.stagedOnDevice(offer.size(), offer.whyStaged())
          : null;
    } finally {
      ipc.giveBackStaging(buffer, lease, deadline);
    }
  }

  private @Nullable Delivery fallBack(
      IncomingMessage.Offer offer, MessageLayout target, String whyNotOnDevice, Deadline deadline)
      throws IOException {
    String why = SendRoute.withoutDevice(offer.whyStaged(), whyNotOnDevice);
    return throughHost(offer, target, why, deadline);
  }

  private boolean copyAndConfirm(
      IncomingMessage.Offer offer, SharedCopy copy, MessageLayout target, Deadline deadline)
      throws IOException {
    MessageLayout retained = target.retain();
    try {
      return channel
          .watchdog()
          .call(
              deadline,
              () ->
                  grantAndCopy(offer, Frame.Type.GRANT_DEVICE, "", copy, retained)
                      && answers.awaitConfirmation(offer));
    } finally {
      retained.buffer().close();
    }
  }

  private boolean grantAndCopy(
      IncomingMessage.Offer offer,
      Frame.Type grant,
      String why,
      SharedCopy copy,
      MessageLayout target)
      throws IOException {
    PeerCount filled = new PeerCount(offer.sequence(), offer.size());
    channel.inFlight().filled = filled;
    try (copy) {
      channel.writer().writeControl(grant, offer.sequence(), 0, PeerText.encode(why));
      channel.waiter().await(() -> filled.bytes() > 0 || offer.isWithdrawn());
      if (filled.bytes() == 0) {
        return false;
      }
      copy.receive(target, offer.size(), offer.sequence(), filled::bytes);
      return true;
    } catch (RuntimeException | Error e) {
      if (grant == Frame.Type.GRANT_DEVICE && IpcCopier.isMemoryGone(e)) {
        channel.failures().onStagingBufferGone(e);
        channel.state().requireNotEnded();
      }
      channel.failures().onStagedReceiveFailed(e);
      throw e;
    } finally {
      channel.inFlight().filled = null;
    }
  }

  private boolean grantAndAwaitChunks(
      IncomingMessage.Offer offer, StagedReceive incoming, String why) throws IOException {
    channel.inFlight().stagedReceive = incoming;
    try {
      try {
        channel.writer().writeControl(Frame.Type.GRANT, offer.sequence(), 0, PeerText.encode(why));
        if (offer.type() == Frame.Type.OFFER_IPC) {
          answers.awaitSender(() -> incoming.hasBegun() || offer.isWithdrawn());
        }
        channel.waiter().await(() -> incoming.isFinished() || offer.isWithdrawn());
      } finally {
        incoming.stop();
      }
      if (offer.isWithdrawn()) {
        if (incoming.hasBegun()) {
          throw Frame.violation("chunks of a message that it has withdrawn");
        }
        return false;
      }
      incoming.requireCopied();
      return true;
    } catch (ProtocolException | RuntimeException | Error e) {
      channel.failures().onStagedReceiveFailed(e);
      throw e;
    } finally {
      channel.inFlight().stagedReceive = null;
    }
  }
}
