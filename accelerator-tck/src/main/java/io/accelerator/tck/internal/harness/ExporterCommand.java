package io.accelerator.tck.internal.harness;

/**
 * The requests that an {@link ExporterClient} sends to the second process. A request has the
 * command's name, the device's index and the numeric arguments. A reply is {@link #OK} and the
 * results, or {@link #FAILED}, what was expected and what was seen.
 */
public enum ExporterCommand {
  UUID,
  EXPORT,
  EXPECT_PATTERN,
  WRITE,
  EXPORT_AGAIN_AND_RELEASE,
  FREE,
  EXPORT_EVENT,
  DESTROY_EVENT,
  RECORD_BEHIND_GATE,
  OPEN_GATE,
  QUERY,
  RESET;

  public static final String OK = "ok";
  public static final String FAILED = "failed";
}
