package io.accelerator.internal.metrics;

import io.accelerator.model.AcceleratorException;
import jdk.jfr.Category;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.Label;
import jdk.jfr.Name;
import org.jspecify.annotations.Nullable;

@Name("io.accelerator.DeviceLost")
@Label("Device Lost")
@Category("Accelerator")
@Description("A device failed for good")
final class DeviceLostEvent extends Event {
  @Label("Device")
  int device;

  @Label("Native Code")
  int nativeCode;

  @Label("Message")
  @Nullable String message;

  static void report(int device, AcceleratorException cause) {
    DeviceLostEvent event = new DeviceLostEvent();
    event.device = device;
    event.nativeCode = cause.nativeCode();
    event.message = cause.getMessage();
    event.commit();
  }
}
