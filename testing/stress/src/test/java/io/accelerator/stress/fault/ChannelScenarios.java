package io.accelerator.stress.fault;

import static io.accelerator.model.Capability.IPC_MEMORY;
import static io.accelerator.stress.fault.ScenarioContext.SIZE;
import static io.accelerator.transfer.TransferResult.Path.CONNECTION;
import static io.accelerator.transfer.TransferResult.Path.DEVICE;
import static io.accelerator.transfer.TransferResult.Path.SHARED_MEMORY;
import static io.accelerator.transfer.TransferResult.Protocol.EAGER;
import static io.accelerator.transfer.TransferResult.Protocol.IPC;
import static io.accelerator.transfer.TransferResult.Protocol.STAGED;
import static org.assertj.core.api.Assertions.assertThat;

import io.accelerator.Blocks;
import io.accelerator.DeviceBuffer;
import io.accelerator.MemoryBuffer;
import io.accelerator.stress.ChannelPair;
import io.accelerator.stress.Tasks;
import io.accelerator.transfer.BufferChannel;
import io.accelerator.transfer.TransferResult;
import io.accelerator.transfer.TransferResult.Path;
import io.accelerator.transfer.TransferResult.Protocol;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Scenarios for each protocol and path of a channel. Its far end gets no faults. */
final class ChannelScenarios {
  private static final int EAGER_SIZE = 101;
  private static final int HALF = SIZE / 2;

  /** Carries one message, and returns the near end's result. */
  private interface Message {
    TransferResult carry(ScenarioContext on, ChannelPair pair) throws IOException;
  }

  static final List<Scenario> ALL =
      List.of(
          scenario("send", EAGER, CONNECTION, ChannelScenarios::sendSmall),
          scenario("send", EAGER, SHARED_MEMORY, ChannelScenarios::sendSmall),
          scenario("send", IPC, DEVICE, (on, pair) -> send(on, pair, on.buffer())),
          scenario("send rows", STAGED, CONNECTION, ChannelScenarios::sendRows),
          scenario("send blocks", STAGED, SHARED_MEMORY, ChannelScenarios::sendBlocks),
          scenario("send blocks", STAGED, DEVICE, ChannelScenarios::sendBlocks),
          scenario("receive", EAGER, CONNECTION, ChannelScenarios::receiveSmall),
          scenario("receive", EAGER, SHARED_MEMORY, ChannelScenarios::receiveSmall),
          scenario(
              "receive", IPC, DEVICE, (on, pair) -> receive(on, pair, on.peer().allocate(SIZE))),
          scenario("receive", STAGED, CONNECTION, ChannelScenarios::receiveFromHost),
          scenario("receive", STAGED, SHARED_MEMORY, ChannelScenarios::receiveFromHost),
          scenario("receive blocks", STAGED, DEVICE, ChannelScenarios::receiveBlocks),
          scenario("time-outs", STAGED, DEVICE, ChannelScenarios::sendAfterTimeouts),
          scenario("abort", EAGER, SHARED_MEMORY, ChannelScenarios::abort));

  private ChannelScenarios() {}

  /** A fault may make a message fall back, but without one it must go the way that is named. */
  private static Scenario scenario(String name, Protocol protocol, Path path, Message message) {
    String title = "%s by %s through %s".formatted(name, protocol, path);
    Scenario.Script script =
        on -> {
          ChannelPair pair = ChannelPair.open(on.device, on.peer(), path == CONNECTION ? 2 : 1);
          on.keep(pair.far());
          on.keep(pair.near());
          TransferResult result = message.carry(on, pair);
          if (!on.disturbed) {
            assertThat(result)
                .returns(protocol, TransferResult::protocol)
                .returns(path, TransferResult::path);
          }
        };
    return (path == DEVICE ? Scenario.of(title, script, IPC_MEMORY) : Scenario.of(title, script))
        .with("accelerator.transfer.shared-memory", path == CONNECTION ? "off" : "auto")
        // Less than a message, so that the device buffer is refilled.
        .with("accelerator.transfer.device-staging", path == DEVICE ? "2k" : "0");
  }

  private static TransferResult sendSmall(ScenarioContext on, ChannelPair pair) {
    return send(on, pair, on.buffer(on.device, EAGER_SIZE));
  }

  private static TransferResult send(ScenarioContext on, ChannelPair pair, DeviceBuffer src) {
    byte[] bytes = on.write(src);
    return deliver(on, pair, pair.near().sendAsync(src), bytes);
  }

  private static TransferResult sendRows(ScenarioContext on, ChannelPair pair) {
    DeviceBuffer src = on.buffer();
    byte[] bytes = on.write(src);
    int rowBytes = HALF - 100;
    System.arraycopy(bytes, HALF, bytes, rowBytes, rowBytes);
    byte[] rows = Arrays.copyOf(bytes, 2 * rowBytes);
    return deliver(on, pair, pair.near().sendRowsAsync(src, HALF, rowBytes, 2), rows);
  }

  private static TransferResult sendBlocks(ScenarioContext on, ChannelPair pair) {
    DeviceBuffer src = on.buffer();
    byte[] bytes = halvesSwapped(on.write(src));
    return deliver(on, pair, pair.near().sendBlocksAsync(halvesSwapped(src)), bytes);
  }

  private static TransferResult deliver(
      ScenarioContext on, ChannelPair pair, CompletableFuture<TransferResult> sent, byte[] bytes) {
    DeviceBuffer dst = on.peer().allocate(bytes.length);
    TransferResult result = finish(sent, pair.far().receiveAsync(dst));
    on.expect(dst, bytes);
    return result;
  }

  private static TransferResult receiveSmall(ScenarioContext on, ChannelPair pair) {
    return receive(on, pair, on.peer().allocate(EAGER_SIZE));
  }

  private static TransferResult receiveFromHost(ScenarioContext on, ChannelPair pair) {
    return receive(on, pair, on.peer().allocatePinned(SIZE));
  }

  private static TransferResult receive(ScenarioContext on, ChannelPair pair, MemoryBuffer src) {
    DeviceBuffer dst = on.buffer(on.device, (int) src.size());
    byte[] bytes = on.write(src);
    TransferResult result = finish(pair.near().receiveAsync(dst), pair.far().sendAsync(src));
    on.expect(dst, bytes);
    return result;
  }

  private static TransferResult receiveBlocks(ScenarioContext on, ChannelPair pair) {
    DeviceBuffer src = on.peer().allocate(SIZE);
    DeviceBuffer dst = on.buffer();
    byte[] bytes = on.write(src);
    TransferResult result =
        finish(pair.near().receiveBlocksAsync(halvesSwapped(dst)), pair.far().sendAsync(src));
    on.expect(dst, halvesSwapped(bytes));
    pair.near().trim();
    return result;
  }

  /** The message that was withdrawn must not arrive in place of the next. */
  private static TransferResult sendAfterTimeouts(ScenarioContext on, ChannelPair pair)
      throws IOException {
    DeviceBuffer pooled = on.keep(on.keep(on.device.createPool(SIZE)).allocate(SIZE));
    BufferChannel impatient = pair.near().withTimeout(Duration.ofMillis(1));
    DeviceBuffer withdrawn = on.buffer();
    try {
      throw new AssertionError("Nothing was sent, yet it got " + impatient.receive(withdrawn));
    } catch (SocketTimeoutException expected) {
      on.write(withdrawn);
    }
    try {
      throw new AssertionError("Nothing receives, yet it sent " + impatient.send(withdrawn));
    } catch (SocketTimeoutException expected) {
      return send(on, new ChannelPair(impatient.withTimeout(Tasks.PATIENCE), pair.far()), pooled);
    }
  }

  private static TransferResult abort(ScenarioContext on, ChannelPair pair) {
    TransferResult result = sendSmall(on, pair);
    CompletableFuture<TransferResult> received = pair.near().receiveAsync(on.buffer());
    CompletableFuture<TransferResult> sent = pair.near().sendAsync(on.buffer());
    pair.near().abort();
    for (CompletableFuture<TransferResult> call : List.of(sent, received)) {
      Throwable failure = call.handle((unused, e) -> e).join();
      assertThat(failure)
          .isInstanceOf(on.disturbed ? Throwable.class : ClosedChannelException.class);
    }
    return result;
  }

  private static Blocks halvesSwapped(MemoryBuffer buffer) {
    return Blocks.of(buffer, HALF, new int[] {1, 0});
  }

  private static byte[] halvesSwapped(byte[] bytes) {
    byte[] swapped = Arrays.copyOfRange(bytes, HALF, HALF + SIZE);
    System.arraycopy(bytes, 0, swapped, HALF, HALF);
    return swapped;
  }

  /** The far end may fail alone only if a race has closed something. */
  private static TransferResult finish(
      CompletableFuture<TransferResult> near, CompletableFuture<TransferResult> far) {
    TransferResult result = near.join();
    far.exceptionallyCompose(e -> CompletableFuture.failedFuture(new IOException(e))).join();
    return result;
  }
}
