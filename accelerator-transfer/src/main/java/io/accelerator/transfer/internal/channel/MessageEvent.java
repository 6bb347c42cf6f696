package io.accelerator.transfer.internal.channel;

import java.io.IOException;
import jdk.jfr.Category;
import jdk.jfr.DataAmount;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;

/** Reports each message to the flight recorder. Only the nested class needs {@code jdk.jfr}. */
final class MessageEvent {
  private static final boolean HAS_JFR = hasJfr();

  private MessageEvent() {}

  private static boolean hasJfr() {
    try {
      boolean unused = FlightRecorder.isInitialized();
      return true;
    } catch (LinkageError noSuchModule) {
      return false;
    }
  }

  /** Runs a send or a receive, and records its message if it succeeds. */
  static Delivery record(String direction, SerialExecutor.Call<Delivery> transfer)
      throws IOException {
    return HAS_JFR && FlightRecorder.isInitialized()
        ? Recorded.around(direction, transfer)
        : transfer.run();
  }

  @Name("io.accelerator.ChannelMessage")
  @Label("Channel Message")
  @Category("Accelerator")
  @Description(
      "A BufferChannel sent or received a message. The duration includes waiting for the peer")
  @StackTrace(false)
  static final class Recorded extends Event {
    @Label("Direction")
    String direction = "";

    @Label("Size")
    @DataAmount
    long size;

    @Label("Protocol")
    String protocol = "";

    @Label("Path")
    String path = "";

    @Label("Reason")
    String reason = "";

    static Delivery around(String direction, SerialExecutor.Call<Delivery> transfer)
        throws IOException {
      Recorded event = new Recorded();
      event.begin();
      Delivery delivery = transfer.run();
      if (event.shouldCommit()) {
        event.direction = direction;
        event.size = delivery.size();
        event.protocol = delivery.protocol().name();
        event.path = delivery.path().name();
        event.reason = delivery.reason();
        event.commit();
      }
      return delivery;
    }
  }
}
