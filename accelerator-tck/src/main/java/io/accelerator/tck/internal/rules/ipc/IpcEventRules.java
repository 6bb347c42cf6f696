package io.accelerator.tck.internal.rules.ipc;

import static io.accelerator.model.AcceleratorException.Kind.INVALID;
import static io.accelerator.tck.internal.harness.Expect.expect;
import static io.accelerator.tck.internal.harness.Expect.expectNotYet;
import static io.accelerator.tck.internal.harness.Expect.expectRefused;
import static io.accelerator.tck.internal.harness.Need.IPC_EVENTS;
import static io.accelerator.tck.internal.harness.Need.PROBES;
import static io.accelerator.tck.internal.harness.Rule.needs;
import static io.accelerator.tck.internal.harness.Rule.rule;

import io.accelerator.model.EventOption;
import io.accelerator.tck.internal.harness.CallerThread;
import io.accelerator.tck.internal.harness.Declined;
import io.accelerator.tck.internal.harness.ExporterClient;
import io.accelerator.tck.internal.harness.ExporterClient.Export;
import io.accelerator.tck.internal.harness.HeldStream;
import io.accelerator.tck.internal.harness.PreparedCopy;
import io.accelerator.tck.internal.harness.Rule;
import io.accelerator.tck.internal.harness.RuleContext;
import io.accelerator.tck.internal.rules.stream.EventRules;
import java.util.List;

/**
 * Events shared with a real second process. The exporter stays alive while its events are in use.
 */
public final class IpcEventRules {
  private IpcEventRules() {}

  public static List<Rule> all() {
    return List.of(
        rule(
            "IPCEVENT-1",
            "An INTERPROCESS event has a token, and works like any other event in its own process.",
            needs(IPC_EVENTS),
            on -> {
              long event = on.newEvent(EventOption.INTERPROCESS);
              expect(on.ipcEvents().getIpcEventHandle(event).length > 0, "a token", "0 bytes");
              EventRules.expectCoversWork(on, event);
            }),
        rule(
            "IPCEVENT-2",
            "An opened event follows the exporter's latest recording.",
            needs(IPC_EVENTS, PROBES),
            on -> {
              ExporterClient exporter = on.exporter();
              Export theirs = exporter.exportEvent();
              long event = open(on, theirs.token());
              on.eventually("the first recording to be done", () -> on.isDone(event));
              exporter.recordBehindGate(theirs);
              expectNotYet("the second recording to be done", () -> on.isDone(event));
              exporter.openGate();
              on.eventually("the second recording to be done", () -> on.isDone(event));
            }),
        rule(
            "IPCEVENT-3",
            "A stream waits for another process's event.",
            needs(IPC_EVENTS, PROBES),
            on -> {
              PreparedCopy copy = PreparedCopy.onDevice(on);
              long stream = on.newStream();
              ExporterClient exporter = on.exporter();
              Export theirs = exporter.exportEvent();
              long event = open(on, theirs.token());
              exporter.recordBehindGate(theirs);
              try {
                on.events().waitEvent(event, stream);
                copy.queue(stream);
                expectNotYet("the waiting stream's work to end", () -> on.isIdle(stream));
              } finally {
                exporter.openGate();
              }
              copy.finish(stream);
            }),
        rule(
            "IPCEVENT-4",
            "The exporter sees a recording made by the process that opened the event.",
            needs(IPC_EVENTS, PROBES),
            on -> {
              ExporterClient exporter = on.exporter();
              Export theirs = exporter.exportEvent();
              long event = open(on, theirs.token());
              HeldStream held = HeldStream.create(on);
              on.record(event, held.stream());
              expectNotYet("the exporter to see it done", () -> exporter.isDone(theirs));
              held.finish();
              on.eventually("the exporter to see it done", () -> exporter.isDone(theirs));
            }),
        rule(
            "IPCEVENT-5",
            "An event's token that is cut short or too long is refused.",
            needs(IPC_EVENTS),
            on ->
                IpcMemoryRules.expectLengthChecked(
                    on.exporter().exportEvent().token(), token -> open(on, token))),
        rule(
            "IPCEVENT-6",
            "An event's token of zeros is refused as INVALID.",
            needs(IPC_EVENTS),
            on -> {
              byte[] zeros = new byte[on.exporter().exportEvent().token().length];
              expectRefused(INVALID, "opening a token of zeros", () -> open(on, zeros));
            }),
        rule(
                "IPCEVENT-7",
                "An event that is opened while pending is pending, and a wait for it lasts until"
                    + " the exporter's work has ended.",
                needs(IPC_EVENTS, PROBES),
                IpcEventRules::openWhilePending)
            .since("0.2"),
        rule(
                "IPCEVENT-8",
                "The token of a destroyed event is refused as INVALID, also once its exporter has"
                    + " made another.",
                needs(IPC_EVENTS),
                IpcEventRules::staleTokens)
            .since("0.2"));
  }

  private static void staleTokens(RuleContext on) {
    if (on.hasGates() && !on.probes().refusesStaleEventTokens()) {
      throw new Declined("to check stale event tokens");
    }
    ExporterClient exporter = on.exporter();
    Export theirs = exporter.exportEvent();
    on.destroyEvent(open(on, theirs.token()));
    exporter.destroyEvent(theirs);
    expectRefused(INVALID, "opening a destroyed event", () -> open(on, theirs.token()));
    Export later = exporter.exportEvent();
    expectRefused(INVALID, "opening a replaced event", () -> open(on, theirs.token()));
    on.destroyEvent(open(on, later.token()));
  }

  private static void openWhilePending(RuleContext on) {
    ExporterClient exporter = on.exporter();
    Export theirs = exporter.exportEvent();
    exporter.recordBehindGate(theirs);
    long event = open(on, theirs.token());
    CallerThread wait = CallerThread.start(() -> on.events().syncEvent(event));
    try {
      expectNotYet("the event to be done", () -> on.isDone(event));
      expectNotYet("syncEvent to return", wait::isDone);
    } finally {
      exporter.openGate();
      wait.join();
    }
  }

  private static long open(RuleContext on, byte[] token) {
    return on.ownEvent(on.ipcEvents().openIpcEventHandle(token));
  }
}
