package io.accelerator.transfer.internal.channel;

import io.accelerator.transfer.internal.handshake.NegotiatedConfig;
import io.accelerator.transfer.internal.staging.StagingMemory;
import io.accelerator.transfer.internal.wire.EagerCredits;

/** The parts of a channel that both {@link Sender} and {@link Receiver} use. */
record ChannelContext(
    StagingMemory memory,
    NegotiatedConfig config,
    ChannelState state,
    UsedDevices devices,
    FailurePolicy failures,
    EagerCredits credits,
    InFlightMessages inFlight,
    FrameWriter writer,
    FrameWaiter waiter,
    DeviceWaiter deviceWaiter,
    Watchdog watchdog) {}
