package io.accelerator.tck.internal.runner;

import io.accelerator.model.EventOption;
import io.accelerator.model.MemoryKind;
import io.accelerator.tck.internal.harness.CleanupStack;
import io.accelerator.tck.internal.harness.ExporterCommand;
import io.accelerator.tck.internal.harness.PreparedCopy;
import io.accelerator.tck.internal.harness.ProviderUnderTest;
import io.accelerator.tck.internal.harness.RuleContext;
import io.accelerator.tck.internal.harness.TestRegion;
import io.accelerator.tck.internal.harness.Violation;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Carries out, in the second process, the requests of an {@code ExporterClient}. */
public final class ExporterService {
  private final ProviderUnderTest underTest;
  private final CleanupStack cleanup = new CleanupStack();
  private final Map<Long, TestRegion> exported = new HashMap<>();
  private Runnable openGate = () -> {};

  public ExporterService(ProviderUnderTest underTest) {
    this.underTest = underTest;
  }

  /** Carries out one request and returns the reply. A failure is reported in the reply. */
  public List<String> serve(List<String> request) {
    try {
      RuleContext on = new RuleContext(underTest, cleanup, Integer.parseInt(request.get(1)));
      long[] arguments = request.stream().skip(2).mapToLong(Long::parseLong).toArray();
      List<String> reply = new ArrayList<>(List.of(ExporterCommand.OK));
      perform(ExporterCommand.valueOf(request.get(0)), on, arguments, reply);
      return reply;
    } catch (RuntimeException e) {
      Violation violation = Violation.of(e);
      return List.of(ExporterCommand.FAILED, violation.expected(), violation.seen());
    }
  }

  private void perform(
      ExporterCommand command, RuleContext on, long[] arguments, List<String> reply) {
    switch (command) {
      case UUID -> reply.add(on.device().info().uuid().orElse(""));
      case EXPORT -> {
        TestRegion region =
            on.write(on.allocate(MemoryKind.DEVICE, arguments[0]), (int) arguments[1]);
        exported.put(region.address(), region);
        describe(region.address(), on.export(region), reply);
      }
      case EXPECT_PATTERN ->
          on.expectPattern("the exported memory", region(arguments[0]), (int) arguments[1]);
      case WRITE -> on.write(region(arguments[0]), (int) arguments[1]);
      case EXPORT_AGAIN_AND_RELEASE ->
          on.ipcMemory().releaseIpcHandle(arguments[0], on.ipcMemory().getIpcHandle(arguments[0]));
      case FREE -> on.freeExported(region(arguments[0]));
      case EXPORT_EVENT -> {
        long event = on.newEvent(EventOption.INTERPROCESS);
        on.record(event, on.newStream());
        on.events().syncEvent(event);
        describe(event, on.ipcEvents().getIpcEventHandle(event), reply);
      }
      case DESTROY_EVENT -> on.destroyEvent(arguments[0]);
      case RECORD_BEHIND_GATE -> recordBehindGate(on, arguments[0]);
      case OPEN_GATE -> openGate.run();
      case QUERY -> reply.add(Boolean.toString(on.isDone(arguments[0])));
      case RESET -> {
        exported.clear();
        Violation.throwFirst(cleanup.runAll());
      }
    }
  }

  private void recordBehindGate(RuleContext on, long event) {
    PreparedCopy work = PreparedCopy.onDevice(on);
    long stream = on.newStream();
    Runnable open = on.hold(stream);
    work.queue(stream);
    on.record(event, stream);
    openGate =
        () -> {
          open.run();
          on.sync(stream);
        };
  }

  private TestRegion region(long address) {
    return Objects.requireNonNull(exported.get(address));
  }

  private static void describe(long id, byte[] token, List<String> reply) {
    reply.add(Long.toString(id));
    reply.add(HexFormat.of().formatHex(token));
  }
}
