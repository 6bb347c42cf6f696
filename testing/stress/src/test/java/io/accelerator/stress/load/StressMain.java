package io.accelerator.stress.load;

import io.accelerator.Accelerator;
import java.time.Duration;

/** The jar's command: runs the model test or the soak on one provider. */
public final class StressMain {
  private static final int VIRTUAL_THREADS = 10_000;

  private StressMain() {}

  public static void main(String[] arguments) throws Exception {
    if (!String.join(" ", arguments).matches("(model|soak) [a-z0-9-]+ [1-9][0-9]{0,6}")) {
      System.err.println("Usage: model PROVIDER SEEDS, or soak PROVIDER SECONDS.");
      System.exit(2);
    }
    int count = Integer.parseInt(arguments[2]);
    if (arguments[0].equals("model")) {
      ReferenceModel.run(CountingProvider.of(arguments[1]), Accelerator.builder(), 1, count);
      System.out.printf(
          "%s steps on %s.%n",
          (long) count * ReferenceModel.THREADS * ReferenceModel.STEPS, arguments[1]);
    } else {
      try {
        Soak.run(arguments[1], Duration.ofSeconds(count), virtualThreads(VIRTUAL_THREADS));
      } catch (Soak.FreeMemoryFell e) {
        System.err.println(e.getMessage());
        System.exit(3);
      }
    }
    System.out.println("Passed on Java " + Runtime.version().feature() + ".");
  }

  /** Returns as many as are wanted, or none on a runtime that has none. */
  static int virtualThreads(int wanted) {
    return Runtime.version().feature() >= 21 ? wanted : 0;
  }
}
