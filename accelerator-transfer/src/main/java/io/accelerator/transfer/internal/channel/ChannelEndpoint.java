package io.accelerator.transfer.internal.channel;

import io.accelerator.Device;
import io.accelerator.transfer.internal.DeferredReleases;
import io.accelerator.transfer.internal.PinRegistry;
import io.accelerator.transfer.internal.TransferSettings;
import io.accelerator.transfer.internal.TransferThreads;
import io.accelerator.transfer.internal.handshake.NegotiatedConfig;
import io.accelerator.transfer.internal.segment.SegmentMapper;
import io.accelerator.transfer.internal.staging.BounceBuffer;
import io.accelerator.transfer.internal.staging.DeviceStaging;
import io.accelerator.transfer.internal.staging.StagingMemory;
import io.accelerator.transfer.internal.wire.Connection;
import io.accelerator.transfer.internal.wire.ConnectionReader;
import io.accelerator.transfer.internal.wire.EagerCredits;
import io.accelerator.transfer.internal.wire.EagerRing;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One end of a channel. It builds the parts, each from those before it, and closes them. */
public final class ChannelEndpoint implements AutoCloseable {
  private final Device device;
  private final List<Connection> connections;
  private final List<ConnectionReader> readers = new ArrayList<>();
  private final ChannelState state;
  private final UsedDevices devices;
  private final StagingMemory memory;
  private final FrameWaiter waiter;
  private final IpcCopier ipc;
  private final DeviceStaging staging;
  private final Disconnector disconnector;
  private final SendQueue sends;
  private final ReceiveQueue receives;
  private final ReentrantLock closing = new ReentrantLock();

  /** Starts reading the connections of a finished handshake. */
  public static ChannelEndpoint start(
      Device device,
      NegotiatedConfig config,
      @Nullable PinRegistry registry,
      PeerTimeouts timeouts) {
    StagingMemory memory = new StagingMemory(device, config.paths().rings());
    ChannelEndpoint endpoint;
    try {
      endpoint = new ChannelEndpoint(device, config, memory, registry, timeouts);
    } catch (RuntimeException | Error e) {
      memory.release(CompletableFuture.completedFuture(true));
      config.paths().unmapRings(); // Those that the memory had not taken over yet.
      throw e;
    }
    try {
      endpoint.readers.forEach(ConnectionReader::start);
      return endpoint;
    } catch (RuntimeException | Error e) {
      endpoint.readers.forEach(reader -> reader.endUnlessStarted(e));
      endpoint.close();
      throw e;
    }
  }

  private ChannelEndpoint(
      Device device,
      NegotiatedConfig config,
      StagingMemory memory,
      @Nullable PinRegistry registry,
      PeerTimeouts timeouts) {
    this.device = device;
    connections = config.connections();
    long spinNanos =
        TimeUnit.MICROSECONDS.toNanos(
            device.accelerator().settings().get(TransferSettings.SPIN_MICROS));

    ChangeSignal signal = new ChangeSignal();
    state = new ChannelState(signal);
    this.memory = memory;
    EagerCredits credits = new EagerCredits(config.eagerLimit());
    BounceBuffer sharedRing = memory.incomingRing();
    BounceBuffer ring =
        sharedRing != null
            ? sharedRing
            : memory.allocate(EagerRing.bytesNeeded(config.eagerLimit()));
    devices = new UsedDevices(device, registry);
    FailurePolicy failures = new FailurePolicy(state, devices);

    Inbox inbox = new Inbox(config, credits, ring);
    InFlightMessages inFlight = new InFlightMessages();
    for (int i = 0; i < connections.size(); i++) {
      readers.add(
          new ConnectionReader(
              connections.get(i),
              config.version(),
              new FrameDispatcher(i, state, signal, credits, inbox, inFlight, sharedRing != null),
              i == 0 ? failures::onControlConnectionEnded : failures::onConnectionFailed));
    }

    waiter = new FrameWaiter(readers.get(0), signal, state, spinNanos);
    FrameWriter writer = new FrameWriter(connections, state, failures);
    ipc = new IpcCopier(device, state, spinNanos);
    disconnector = new Disconnector(connections, state, inFlight, ipc, timeouts.close());
    Watchdog watchdog = new Watchdog(cause -> disconnector.abort(() -> failures.onTimedOut(cause)));
    ChannelContext context =
        new ChannelContext(
            memory,
            config,
            state,
            devices,
            failures,
            credits,
            inFlight,
            writer,
            waiter,
            new DeviceWaiter(device.accelerator(), state),
            watchdog);
    RouteSelector routes = new RouteSelector(device, config);
    staging = new DeviceStaging(device, config.paths().stagingBytes(), memory.newCopyStream());
    Sender sender = new Sender(context, routes, staging);
    Receiver receiver = new Receiver(context, inbox, ring, ipc, timeouts.confirm());
    Executor callbacks = TransferThreads.callbacksOf(device.accelerator());
    sends = new SendQueue(routes, sender, failures, callbacks);
    receives = new ReceiveQueue(device, receiver, failures, callbacks);

    state.whenEnded(disconnector::start);
    devices.whenUnusable(failures::checkDevices);
  }

  public SendQueue sends() {
    return sends;
  }

  public ReceiveQueue receives() {
    return receives;
  }

  public boolean isOpen() {
    return !state.hasEnded();
  }

  /** Returns the cache of the peer's mapped memory. */
  public SegmentMapper mapper() {
    return ipc.mapper();
  }

  /** Gives back the device memory that no message is using. */
  public void trim() {
    staging.trim();
    ipc.trim();
    DeferredReleases.awaitUnlessBusy(device);
  }

  /** Like {@link #close}, but sends nothing more and does not wait for the peer. */
  public void abort() {
    disconnector.abort(state::close);
    Connection.closeAll(connections);
    close();
  }

  /** Disconnects, waits for the pending calls to finish, and then releases their resources. */
  @Override
  public void close() {
    closing.lock();
    try {
      state.close();
      waiter.awaitDisconnect(Deadline.NONE);
      sends.drain();
      receives.drain();
      devices.stopWatching();
      ipc.unmapAll();
      staging.trim();
      memory.release(ioEnded());
      DeferredReleases.awaitUnlessBusy(device);
    } finally {
      closing.unlock();
    }
  }

  /** Completes when no thread reads into the staging memory or writes from it any longer. */
  private CompletableFuture<?> ioEnded() {
    return CompletableFuture.allOf(
        Stream.concat(
                readers.stream().map(ConnectionReader::whenEnded),
                connections.stream().map(Connection::whenWritesEnded))
            .toArray(CompletableFuture<?>[]::new));
  }
}
