package io.accelerator.internal.metrics;

import io.accelerator.model.MemoryKind;
import jdk.jfr.Category;
import jdk.jfr.DataAmount;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.Label;
import jdk.jfr.Name;
import org.jspecify.annotations.Nullable;

@Name("io.accelerator.PoolWait")
@Label("Pool Wait")
@Category("Accelerator")
@Description("An allocation waited for room in a buffer pool")
final class PoolWaitEvent extends Event implements TimedEvent {
  @Label("Device")
  int device;

  @Label("Memory Kind")
  @Nullable String kind;

  @Label("Size")
  @DataAmount
  long size;

  @Label("Pool Limit")
  @DataAmount
  long limit;

  @Label("Succeeded")
  boolean succeeded;

  static TimedEvent start(int device, MemoryKind kind, long size, long limit) {
    PoolWaitEvent event = new PoolWaitEvent();
    event.device = device;
    event.kind = kind.name();
    event.size = size;
    event.limit = limit;
    event.begin();
    return event;
  }

  @Override
  public void finish(boolean succeeded) {
    this.succeeded = succeeded;
    commit();
  }
}
