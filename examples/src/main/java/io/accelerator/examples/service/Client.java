package io.accelerator.examples.service;

import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AcceleratorException.Kind;
import java.time.Duration;
import java.util.SplittableRandom;
import java.util.concurrent.TimeoutException;

/** Sends random requests on one session, and checks every value of every answer. */
final class Client {
  private static final Duration TIMEOUT = Duration.ofSeconds(30);

  private final Service service;
  private final Session session;
  private final int length;
  private final SplittableRandom random;

  // Whatever the tokens were, state[i] is base + i * slope.
  private int base;
  private int slope;

  private long refusals;

  Client(Service service, int length, long seed) {
    this.service = service;
    this.session = service.open();
    this.length = length;
    this.random = new SplittableRandom(seed);
  }

  /** Asks for random parts of the state until the deadline, and at least once. */
  void runUntil(Deadline deadline) throws InterruptedException {
    do {
      int from = random.nextInt(length);
      try {
        step(from, random.nextInt(length - from) + 1);
      } catch (TimeoutException e) {
        // The service counts it, and the next answer shows that the kernel ran all the same.
      } catch (AcceleratorException e) {
        if (e.kind() != Kind.OUT_OF_MEMORY) {
          throw e;
        }
        refusals++;
      }
    } while (!deadline.left().isZero());
  }

  /** Checks the whole state, and closes the session. */
  void finish() throws InterruptedException, TimeoutException {
    step(0, length);
    service.close(session);
  }

  /** Returns how many requests got no memory in time. */
  long refusals() {
    return refusals;
  }

  private void step(int from, int count) throws InterruptedException, TimeoutException {
    int token = random.nextInt();
    int[] values;
    try {
      values = service.step(session, token, from, count, TIMEOUT);
    } catch (TimeoutException e) {
      expectStep(token);
      throw e;
    }
    expectStep(token);
    int wrong = firstWrong(values, base + from * slope, slope);
    if (wrong >= 0) {
      int index = from + wrong;
      throw new IllegalStateException(
          "Wrong answer: state[%d] is %d, not %d."
              .formatted(index, values[wrong], base + index * slope));
    }
  }

  /** This is most of a client's work, and a small method of its own is compiled much sooner. */
  private static int firstWrong(int[] values, int first, int step) {
    for (int i = 0; i < values.length; i++) {
      if (values[i] != first + i * step) {
        return i;
      }
    }
    return -1;
  }

  private void expectStep(int token) {
    base = 31 * base + token;
    slope = 31 * slope + 1;
  }
}
