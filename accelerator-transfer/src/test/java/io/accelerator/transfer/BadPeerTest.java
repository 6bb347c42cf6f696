package io.accelerator.transfer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.sim.SimulatedDevice;
import io.accelerator.transfer.internal.TransferSettings.Ipc;
import io.accelerator.transfer.internal.TransferThreads;
import io.accelerator.transfer.internal.wire.Frame;
import io.accelerator.transfer.internal.wire.Hello;
import io.accelerator.transfer.support.ConnectionKind;
import io.accelerator.transfer.support.TransferTestBase;
import java.io.IOException;
import java.io.InputStream;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.nio.channels.Channels;
import java.nio.channels.ClosedChannelException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The test plays the peer, frame by frame, and breaks the rules or goes away. */
class BadPeerTest extends TransferTestBase {
  private static final int SIZE = 2 * CHUNK;

  private final List<ByteChannel> peer = new ArrayList<>();
  private Device device;
  private DeviceBuffer buffer;
  private BufferChannel channel;

  @BeforeEach
  void connect() throws Exception {
    device = device();
    buffer = filled(device, SIZE, 1);
    BufferChannel.Builder builder = BufferChannel.builder(device);
    List<String> devices = List.of(device.uuid().orElseThrow());
    for (int connection = 0; connection < 2; connection++) {
      List<ByteChannel> ends = ConnectionKind.UNIX.connect();
      builder.connection(ends.get(0));
      peer.add(own(ends.get(1)));
      Hello hello = new Hello(0, connection, 2, EAGER, CHUNK, 1 << 30, Ipc.AUTO, "sim", devices);
      writeFrame(connection, Frame.Type.HELLO, 0, Frame.VERSION, hello.toBytes());
    }
    channel = own(builder.open());
    expectFrame(Frame.Type.HELLO);
  }

  private void writeFrame(int connection, Frame.Type type, int sequence, long value, byte[] body)
      throws IOException {
    peer.get(connection).write(Frame.control(type, sequence, value, body));
  }

  private void writeFrame(Frame.Type type, int sequence, long value, int bodyBytes)
      throws IOException {
    writeFrame(0, type, sequence, value, new byte[bodyBytes]);
  }

  private void expectFrame(Frame.Type type) throws IOException {
    InputStream in = Channels.newInputStream(peer.get(0));
    ByteBuffer header = ByteBuffer.wrap(in.readNBytes(Frame.BYTES));
    assertThat(header.getShort(6)).isEqualTo(Frame.control(type, 0, 0, new byte[0]).getShort(6));
    in.skipNBytes(header.getInt(8));
  }

  private CompletableFuture<TransferResult> grantedReceive() throws IOException {
    CompletableFuture<TransferResult> received = channel.receiveAsync(buffer);
    writeFrame(Frame.Type.OFFER_STAGED, 0, SIZE, 0);
    expectFrame(Frame.Type.GRANT);
    return received;
  }

  private void hangUp() throws IOException {
    for (ByteChannel connection : peer) {
      connection.close();
    }
  }

  private void assertEnds(TransferThreads.Task violation, String words) throws Exception {
    violation.run();
    eventually(() -> !channel.isOpen());
    hangUp();
    assertThatThrownBy(() -> channel.send(buffer))
        .isInstanceOf(ProtocolException.class)
        .hasMessageContaining(words);
  }

  @ParameterizedTest
  @CsvSource({
    "0, HELLO, 0, 0, 0, unexpected HELLO",
    "0, EAGER, 1, 0, 1, unexpected EAGER",
    "1, EAGER, 0, 0, 1, unexpected EAGER",
    "1, CLOSE, 0, 0, 0, unexpected CLOSE",
    "0, EAGER, 0, 0, 4097, the limit is 4096",
    "0, EAGER, 0, 64, 1, more credits",
    "0, CREDIT, 0, 9223372036854775807, 0, more credits",
    "0, OFFER_STAGED, 0, 9223372036854775807, 0, the limit is 1073741824",
    "0, OFFER_STAGED, 0, 0, 0, an eager size",
    "0, OFFER_IPC, 0, 5000, 100, bad descriptor",
    "0, DATA, 0, 0, 1, unexpected DATA",
    "0, CONFIRM, 0, 0, 0, unexpected CONFIRM",
    "0, GRANT, 0, 0, 0, unexpected GRANT",
    "0, SHARE, 0, 0, 0, unexpected SHARE",
    "0, FILLED, 0, 1, 0, unexpected FILLED",
    "0, EMPTIED, 0, 1, 0, unexpected EMPTIED",
    "0, RESTAGE, 0, 0, 0, unexpected RESTAGE",
    "0, GRANT_DEVICE, 0, 0, 0, unexpected GRANT_DEVICE",
    "0, OFFER_DEVICE, 0, 5000, 1, cut short",
    "0, OFFER_DEVICE, 0, 5000, 100, bad descriptor",
    "0, DONE, 0, 0, 0, unexpected DONE"
  })
  void aFrameOutOfPlaceEndsTheChannel(
      int connection, Frame.Type type, int sequence, long value, int length, String words)
      throws Exception {
    assertEnds(() -> writeFrame(connection, type, sequence, value, new byte[length]), words);
    assertHolds(buffer, 1);
  }

  @Test
  void aPeerOnAnotherMachineIsOfferedNoHandleOfADeviceThatItLacks() throws Exception {
    var unused = channel.sendAsync(filled(device.accelerator().device(1), SIZE, 1));
    expectFrame(Frame.Type.OFFER_STAGED);
    hangUp();
  }

  @Test
  void aFloodOfEagerMessagesStopsAtTheWindow() throws Exception {
    assertEnds(
        () -> {
          for (int i = 0; i <= 1024; i++) {
            writeFrame(Frame.Type.EAGER, i, 0, 0);
          }
        },
        "than it has credits for");
  }

  @Test
  void aSecondOfferBeforeTheAnswerIsRefused() throws Exception {
    writeFrame(Frame.Type.OFFER_STAGED, 0, SIZE, 0);
    assertEnds(() -> writeFrame(Frame.Type.OFFER_STAGED, 1, SIZE, 0), "unexpected OFFER_STAGED");
  }

  @Test
  void aDescriptorMustBeForTheSizeOffered() throws Exception {
    byte[] descriptor = own(Segment.allocate(device(), SIZE + 1)).descriptor().toBytes();
    assertEnds(() -> writeFrame(0, Frame.Type.OFFER_IPC, 0, SIZE, descriptor), "does not fit");
  }

  @ParameterizedTest
  @CsvSource({
    "1, 0, 8, not the next chunk",
    "0, 16380, 8, not the next chunk",
    "0, 9223372036854775807, 8, not the next chunk",
    "0, 0, 8193, not the next chunk",
    "0, 0, 0, not the next chunk"
  })
  void aChunkOutsideWhatWasGrantedIsRefused(int sequence, long offset, int length, String words)
      throws Exception {
    CompletableFuture<?> received = grantedReceive();
    assertEnds(() -> writeFrame(Frame.Type.DATA, sequence, offset, length), words);
    assertThat(failureOf(received)).isInstanceOf(ProtocolException.class);
    assertHolds(buffer, 1);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void aChunkThatComesTwiceCannotStandInForAnother(int secondConnection) throws Exception {
    CompletableFuture<?> received = grantedReceive();
    writeFrame(Frame.Type.DATA, 0, 0, CHUNK);
    writeFrame(secondConnection, Frame.Type.DATA, 0, 0, new byte[CHUNK]);
    assertThat(failureOf(received))
        .isInstanceOf(ProtocolException.class)
        .hasMessageContaining("not the next chunk");
    hangUp();
  }

  @Test
  void aReceiverThatLeavesWithoutAnsweringFailsTheSendAndOnlyThenIsTheBufferReleased()
      throws Exception {
    CompletableFuture<?> sent = channel.sendAsync(buffer);
    expectFrame(Frame.Type.OFFER_IPC);
    CompletableFuture<?> closed = startUntilWaiting(buffer::close);
    SimulatedDevice simulated = SimulatedDevice.of(device);
    assertThat(simulated.bytesInUse()).isGreaterThanOrEqualTo(SIZE);
    assertThat(List.of(sent, closed)).noneMatch(CompletableFuture::isDone);
    hangUp();
    assertThat(failureOf(sent)).isInstanceOf(IOException.class);
    get(closed);
    assertThat(simulated.bytesInUse()).isZero();
  }

  @Test
  void closingWaitsForTheAnswerOfAReceiverThatIsStillCopying() throws Exception {
    CompletableFuture<TransferResult> sent = channel.sendAsync(buffer);
    expectFrame(Frame.Type.OFFER_IPC);
    CompletableFuture<?> closed = startUntilWaiting(channel::close);
    expectFrame(Frame.Type.CLOSE);
    assertThat(sent).isNotDone();
    writeFrame(Frame.Type.DONE, 0, 0, 0);
    assertThat(failureOf(sent))
        .as("too late to confirm")
        .isInstanceOf(ClosedChannelException.class);
    writeFrame(Frame.Type.CLOSE, 0, 0, 0);
    get(closed);
  }

  @Test
  void aSendThatClosingOvertakesFailsSinceThePeerReadsNoFurther() throws Exception {
    SimulatedDevice.Hold hold = own(SimulatedDevice.of(device).hold(device.defaultStream()));
    CompletableFuture<?> sent = startUntilWaiting(() -> channel.send(buffer.slice(0, 8)));
    CompletableFuture<?> closed = startUntilWaiting(channel::close);
    expectFrame(Frame.Type.CLOSE);
    hold.close();
    assertThat(failureOf(sent)).isInstanceOf(ClosedChannelException.class);
    writeFrame(Frame.Type.CLOSE, 0, 0, 0);
    get(closed);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 31, 32, 33, CHUNK + 32, CHUNK + 40, SIZE + 63})
  void aConnectionThatEndsAtAnyByteOfAMessageFailsItsReceive(int bytes) throws Exception {
    CompletableFuture<?> received = grantedReceive();
    ByteBuffer frames = ByteBuffer.allocate(SIZE + 2 * Frame.BYTES);
    frames.put(Frame.control(Frame.Type.DATA, 0, 0, new byte[CHUNK]));
    frames.put(Frame.control(Frame.Type.DATA, 0, CHUNK, new byte[CHUNK]));
    peer.get(0).write(frames.flip().limit(bytes));
    hangUp();
    assertThat(failureOf(received)).isExactlyInstanceOf(IOException.class);
  }

  @Test
  void oneConnectionThatEndsAloneFailsTheChannel() throws Exception {
    CompletableFuture<?> received = channel.receiveAsync(buffer);
    peer.get(1).close();
    assertThat(failureOf(received)).isExactlyInstanceOf(IOException.class);
    hangUp();
  }
}
