package io.accelerator.transfer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.transfer.internal.channel.ChannelEndpoint;
import io.accelerator.transfer.internal.channel.Deadline;
import io.accelerator.transfer.internal.channel.PeerTimeouts;
import io.accelerator.transfer.internal.channel.SendQueue;
import io.accelerator.transfer.internal.channel.WireProtocol;
import io.accelerator.transfer.internal.handshake.Handshake;
import io.accelerator.transfer.internal.handshake.NegotiatedConfig;
import io.accelerator.transfer.internal.staging.MessageRows;
import io.accelerator.transfer.internal.wire.Connection;
import io.accelerator.transfer.support.ConnectionKind;
import io.accelerator.transfer.support.TransferTestBase;
import java.io.IOException;
import java.net.ProtocolException;
import java.net.SocketTimeoutException;
import java.nio.channels.ByteChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** A peer of version 1 can neither confirm a copy nor withdraw an offer. */
class Version1PeerTest extends TransferTestBase {
  @Test
  void aLateOfferOfAVersion1SenderIsStaged() throws Exception {
    List<Device> devices = List.of(device(), device());
    DeviceBuffer src = filled(devices.get(0), BULK, 1);
    DeviceBuffer dst = own(devices.get(1).allocate(BULK));
    List<ChannelEndpoint> ends = version1Ends(devices);
    ChannelEndpoint near = ends.get(0);
    ChannelEndpoint far = ends.get(1);
    CompletableFuture<?> sent =
        near.sends().submit(MessageRows.all(src), Deadline.NONE, delivery -> delivery);
    assertThat(far.receives().receive(MessageRows.all(dst), Deadline.NONE).protocol())
        .isEqualTo(WireProtocol.STAGED);
    get(sent);
    assertHolds(dst, 1);
  }

  @Test
  void aTimedSendToAVersion1PeerIsStagedAndCannotBeWithdrawn() throws Exception {
    List<Device> devices = List.of(device(), device());
    MessageRows src = MessageRows.all(filled(devices.get(0), BULK, 1));
    MessageRows dst = MessageRows.all(own(devices.get(1).allocate(BULK)));
    List<ChannelEndpoint> ends = version1Ends(devices);
    SendQueue sends = ends.get(0).sends();
    var sent = sends.submit(src, Deadline.after(TIMEOUT), delivery -> delivery);
    ends.get(1).receives().receive(dst, Deadline.NONE);
    assertThat(get(sent).reason()).contains("after a time-out");
    assertThatThrownBy(() -> sends.send(src, Deadline.after(Duration.ZERO)))
        .isInstanceOf(SocketTimeoutException.class);
    assertThat(ends.get(0).isOpen()).isFalse();
    assertThatThrownBy(() -> ends.get(1).receives().receive(dst, Deadline.NONE))
        .isInstanceOf(IOException.class)
        .isNotInstanceOf(ProtocolException.class);
  }

  private List<ChannelEndpoint> version1Ends(List<Device> devices) throws Exception {
    List<CompletableFuture<ChannelEndpoint>> ends = new ArrayList<>();
    for (ByteChannel end : ConnectionKind.UNIX.connect()) {
      Device device = devices.get(ends.size());
      ends.add(inBackground(() -> greetedLongAgoInVersion1(device, end)));
    }
    return List.of(own(get(ends.get(0))), own(get(ends.get(1))));
  }

  private static ChannelEndpoint greetedLongAgoInVersion1(Device device, ByteChannel end)
      throws IOException {
    NegotiatedConfig real =
        Handshake.run(
            device.accelerator(),
            List.of(new Connection(end, end, 1)),
            Path.of("missing"),
            TIMEOUT);
    NegotiatedConfig old =
        new NegotiatedConfig(
            real.connections(),
            real.eagerLimit(),
            real.chunkSize(),
            real.maxMessage(),
            real.ipcRequired(),
            real.whyNoIpc(),
            real.reachableDevices(),
            1,
            real.greetedAt() - Duration.ofSeconds(5).toNanos(),
            real.paths());
    return ChannelEndpoint.start(device, old, null, PeerTimeouts.DEFAULT);
  }
}
