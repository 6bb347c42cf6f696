package io.accelerator.tck.internal.harness;

import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;

/**
 * Lets a rule drive the second process. In every IPC rule that process exports memory or an event,
 * and the rule's own process opens it.
 */
public final class ExporterClient {
  /** An allocation or event of the second process, by its address or handle there. */
  public record Export(long id, String hexToken) {
    public byte[] token() {
      return HexFormat.of().parseHex(hexToken);
    }
  }

  private final ExporterProcess process;
  private final int device;

  ExporterClient(ExporterProcess process, int device) {
    this.process = process;
    this.device = device;
  }

  /** Returns the device's UUID as the second process sees it, or an empty string. */
  public String uuid() {
    return ask(ExporterCommand.UUID).get(0);
  }

  /** Allocates device memory, writes the pattern of a seed to it and exports it. */
  public Export export(long size, int seed) {
    return toExport(ask(ExporterCommand.EXPORT, size, seed));
  }

  public void expectPattern(Export memory, int seed) {
    ask(ExporterCommand.EXPECT_PATTERN, memory.id(), seed);
  }

  public void write(Export memory, int seed) {
    ask(ExporterCommand.WRITE, memory.id(), seed);
  }

  public void exportAgainAndRelease(Export memory) {
    ask(ExporterCommand.EXPORT_AGAIN_AND_RELEASE, memory.id());
  }

  public void free(Export memory) {
    ask(ExporterCommand.FREE, memory.id());
  }

  /** Exports an event that was recorded and is done. */
  public Export exportEvent() {
    return toExport(ask(ExporterCommand.EXPORT_EVENT));
  }

  public void destroyEvent(Export event) {
    ask(ExporterCommand.DESTROY_EVENT, event.id());
  }

  /** Holds a stream, and queues behind the gate a recording of the event. */
  public void recordBehindGate(Export event) {
    ask(ExporterCommand.RECORD_BEHIND_GATE, event.id());
  }

  /** Opens the gate, and waits for the work behind it. */
  public void openGate() {
    ask(ExporterCommand.OPEN_GATE);
  }

  public boolean isDone(Export event) {
    return Boolean.parseBoolean(ask(ExporterCommand.QUERY, event.id()).get(0));
  }

  /** Has the process release everything, close its backend and end. */
  public void exit() {
    reset();
    process.close();
  }

  void reset() {
    if (process.isRunning()) {
      ask(ExporterCommand.RESET);
    }
  }

  private static Export toExport(List<String> reply) {
    return new Export(Long.parseLong(reply.get(0)), reply.get(1));
  }

  private List<String> ask(ExporterCommand command, long... arguments) {
    List<String> request = new ArrayList<>(List.of(command.name(), Integer.toString(device)));
    for (long argument : arguments) {
      request.add(Long.toString(argument));
    }
    List<String> reply = process.call(request);
    if (!reply.get(0).equals(ExporterCommand.OK)) {
      throw new Violation(reply.get(1), reply.get(2)).withContext("in the second process");
    }
    return reply.subList(1, reply.size());
  }
}
