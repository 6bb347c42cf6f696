package io.accelerator.internal.metrics;

import jdk.jfr.Category;
import jdk.jfr.DataAmount;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.Threshold;
import org.jspecify.annotations.Nullable;

@Name("io.accelerator.SlowCopy")
@Label("Slow Copy")
@Category("Accelerator")
@Description("A blocking copy took long, its wait for earlier work included")
@Threshold("10 ms")
final class SlowCopyEvent extends Event implements TimedEvent {
  @Label("Source")
  @Nullable String source;

  @Label("Destination")
  @Nullable String destination;

  @Label("Size")
  @DataAmount
  long size;

  @Label("Succeeded")
  boolean succeeded;

  // Not recorded. Most copies are quick, and their sides are never put into words.
  private final transient Object from;
  private final transient Object to;

  private SlowCopyEvent(Object from, Object to, long size) {
    this.from = from;
    this.to = to;
    this.size = size;
  }

  static TimedEvent start(Object source, Object destination, long size) {
    SlowCopyEvent event = new SlowCopyEvent(source, destination, size);
    if (!event.isEnabled()) {
      return NONE;
    }
    event.begin();
    return event;
  }

  @Override
  public void finish(boolean succeeded) {
    end();
    if (shouldCommit()) {
      this.source = from.toString();
      this.destination = to.toString();
      this.succeeded = succeeded;
      commit();
    }
  }
}
