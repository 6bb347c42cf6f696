package io.accelerator.transfer.internal.channel;

import io.accelerator.transfer.internal.ExitDelay;
import io.accelerator.transfer.internal.TransferThreads;
import io.accelerator.transfer.internal.wire.Connection;
import io.accelerator.transfer.internal.wire.Frame;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Disconnects a channel that has ended, on a background thread.
 *
 * <ol>
 *   <li>It waits for any copy from the peer's memory.
 *   <li>It sends {@code CLOSE}, and waits a few seconds for the peer's.
 *   <li>It releases the calls that still wait for the peer.
 *   <li>If the peer has not answered, and may have messages left to read, it goes on waiting, and
 *       briefly delays the JVM's exit. A closed socket discards its unsent bytes as soon as the
 *       peer writes to it.
 *   <li>It closes the connections.
 * </ol>
 */
final class Disconnector {
  private static final Duration DELIVERY_LIMIT = Duration.ofMinutes(10);
  private static final Duration EXIT_LIMIT = Duration.ofSeconds(10);

  private final List<Connection> connections;
  private final ChannelState state;
  private final InFlightMessages inFlight;
  private final IpcCopier ipc;
  private final Duration closeTimeout;
  private final CompletableFuture<Boolean> aborted = new CompletableFuture<>();

  Disconnector(
      List<Connection> connections,
      ChannelState state,
      InFlightMessages inFlight,
      IpcCopier ipc,
      Duration closeTimeout) {
    this.connections = connections;
    this.state = state;
    this.inFlight = inFlight;
    this.ipc = ipc;
    this.closeTimeout = closeTimeout;
  }

  void start(ChannelState.Ending ending) {
    if (!TransferThreads.tryExecute(() -> disconnect(ending))) {
      disconnectWithoutWaiting();
    }
  }

  /**
   * Ends the channel with {@code end}, sends nothing more, and releases the calls. That cuts short
   * the waits of the background thread, which then closes the connections.
   */
  void abort(Runnable end) {
    connections.forEach(Connection::mute);
    end.run();
    releaseCalls();
    state.markPeerGone();
    aborted.complete(true);
  }

  private void disconnect(ChannelState.Ending ending) {
    try {
      ipc.unmapAll();
      byte[] body = ending.peerMessage().getBytes(StandardCharsets.US_ASCII);
      ByteBuffer frame = Frame.control(Frame.Type.CLOSE, 0, 0, body);
      CompletableFuture<?> written = connections.get(0).writeLast(frame);
      Duration timeout = ending.isLocalClose() ? closeTimeout : FailurePolicy.FAILURE_LINGER;
      TransferThreads.await(
          CompletableFuture.anyOf(aborted, CompletableFuture.allOf(written, state.peerGone())),
          timeout);
      boolean connectionsWork = ending.isLocalClose() || !(ending.cause() instanceof IOException);
      if (connectionsWork
          && connections.get(0).mayLinger()
          && inFlight.peerMayHaveUnread
          && !state.peerGone().isDone()) {
        ExitDelay.until(state.peerGone(), EXIT_LIMIT);
        releaseCalls();
        TransferThreads.await(state.peerGone(), DELIVERY_LIMIT);
      }
    } catch (OutOfMemoryError noThreadOrHeap) {
      disconnectWithoutWaiting();
      return;
    } catch (RuntimeException | Error e) {
      closeConnections();
      throw e;
    }
    closeConnections();
  }

  /** Ends the stream behind what was written, and leaves the closing to the control reader. */
  private void disconnectWithoutWaiting() {
    TransferThreads.retryWhileHeapIsFull(
        () -> {
          if (inFlight.peerMayHaveUnread && connections.get(0).tryShutdownOutput()) {
            releaseCalls();
            var unused = state.peerGone().thenRun(this::closeConnections);
          } else {
            closeConnections();
          }
        });
  }

  private void releaseCalls() {
    connections.forEach(Connection::releaseWriters);
    state.markDisconnected();
  }

  private void closeConnections() {
    TransferThreads.retryWhileHeapIsFull(
        () -> {
          Connection.closeAll(connections);
          state.markPeerGone();
          state.markDisconnected();
        });
  }
}
