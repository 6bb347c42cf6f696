package io.accelerator.internal.metrics;

import io.accelerator.model.AcceleratorException;
import io.accelerator.model.MemoryKind;
import jdk.jfr.Category;
import jdk.jfr.DataAmount;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.Label;
import jdk.jfr.Name;
import org.jspecify.annotations.Nullable;

@Name("io.accelerator.AllocationFailure")
@Label("Allocation Failure")
@Category("Accelerator")
@Description("A driver or a pool had no room for an allocation")
final class AllocationFailureEvent extends Event {
  @Label("Device")
  int device;

  @Label("Memory Kind")
  @Nullable String kind;

  @Label("Size")
  @DataAmount
  long size;

  @Label("Message")
  @Nullable String message;

  static void report(int device, MemoryKind kind, long size, AcceleratorException failure) {
    AllocationFailureEvent event = new AllocationFailureEvent();
    event.device = device;
    event.kind = kind.name();
    event.size = size;
    event.message = failure.getMessage();
    event.commit();
  }
}
