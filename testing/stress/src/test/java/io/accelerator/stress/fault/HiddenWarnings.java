package io.accelerator.stress.fault;

import java.util.logging.Level;
import java.util.logging.Logger;

/** Turns off the library's log, which every injected fault would add a warning to. */
final class HiddenWarnings {
  /** Held, since the logging system forgets the level of a logger that nobody holds. */
  private static final Logger LOG = Logger.getLogger("io.accelerator");

  private HiddenWarnings() {}

  static void fromNowOn() {
    LOG.setLevel(Level.OFF);
  }
}
