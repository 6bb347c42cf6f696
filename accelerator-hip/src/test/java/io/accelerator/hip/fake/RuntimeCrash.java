package io.accelerator.hip.fake;

/** A call that AMD's runtime does not check, and that would end the process or corrupt it. */
final class RuntimeCrash extends AssertionError {
  private static final long serialVersionUID = 1L;

  RuntimeCrash(String cause) {
    super("AMD's runtime would crash on " + cause + ".");
  }

  static void unless(boolean condition, String cause) {
    if (!condition) {
      throw new RuntimeCrash(cause);
    }
  }
}
