package io.accelerator.transfer;

import static org.assertj.core.api.Assertions.assertThat;

import io.accelerator.fixtures.Jvm;
import io.accelerator.fixtures.ProcessResult;
import io.accelerator.transfer.support.TransferTestBase;
import java.nio.file.Path;
import java.util.List;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The flight recorder's event for a message. Starting the recorder or a JVM takes a second. */
@Tag("slow")
class ChannelEventsTest extends TransferTestBase {
  private static final String EVENT = "io.accelerator.ChannelMessage";

  @Test
  void eachEndRecordsEachMessage(@TempDir Path folder) throws Exception {
    Pair pair = pair("transfer.shared-memory=off");
    Path file = folder.resolve("messages.jfr");
    try (Recording recording = new Recording()) {
      recording.enable(EVENT);
      recording.start();
      exchange(pair, 8);
      exchange(pair, BULK);
      recording.dump(file);
    }
    assertThat(RecordingFile.readAllEvents(file))
        .filteredOn(event -> event.getEventType().getName().equals(EVENT))
        .map(
            e ->
                e.getString("direction")
                    + " "
                    + e.getLong("size")
                    + " "
                    + e.getString("protocol")
                    + " "
                    + e.getString("path"))
        .containsExactlyInAnyOrder(
            "send 8 EAGER CONNECTION",
            "receive 8 EAGER CONNECTION",
            "send 100003 IPC DEVICE",
            "receive 100003 IPC DEVICE");
  }

  @Test
  void aChannelWorksWithoutTheRecordersModule() throws Exception {
    List<String> options = List.of("--limit-modules", "java.base,jdk.unsupported");
    assertThat(ProcessResult.outputOf(Jvm.running(options, OneMessage.class))).contains("by EAGER");
  }

  static final class OneMessage extends TransferTestBase {
    public static void main(String[] args) throws Exception {
      OneMessage helpers = new OneMessage();
      System.out.println(helpers.exchange(helpers.pair(), 8));
      helpers.closeAll();
    }
  }
}
