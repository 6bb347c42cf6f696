package io.accelerator.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.accelerator.Accelerator;
import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceStream;
import io.accelerator.fixtures.Jvm;
import io.accelerator.fixtures.ProcessResult;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class FullHeapTest {
  @Test
  void aStreamGoesOnThoughItsHoldWasClosedOnAFullHeap() throws IOException {
    List<String> options = List.of("-Xmx16m", "-XX:+UseSerialGC", "-XX:-UseTLAB");
    assertThat(ProcessResult.outputOf(Jvm.running(options, Child.class))).contains("1 2 3");
  }

  static final class Child {
    static Object[] ballast;

    public static void main(String[] args) throws InterruptedException {
      try (Accelerator accelerator = Accelerator.open("sim");
          DeviceBuffer buffer = accelerator.defaultDevice().allocate(1);
          DeviceStream stream = accelerator.defaultDevice().createStream()) {
        SimulatedDevice sim = SimulatedDevice.of(accelerator.defaultDevice());
        for (byte round = 1; round <= 3; round++) {
          SimulatedDevice.Hold hold = sim.hold(stream);
          stream.fill(buffer, round);
          if (round > 1) { // The first round loads the classes.
            fillHeap();
          }
          hold.close();
          Thread.sleep(200); // Gives the stream's thread time to run into the full heap.
          ballast = null;
          stream.synchronize();
          byte[] value = new byte[1];
          buffer.copyTo(value);
          System.out.print(value[0] + " ");
        }
      }
    }

    private static void fillHeap() {
      for (int length = 1 << 16; length > 0; ) {
        try {
          Object[] more = new Object[length];
          more[0] = ballast;
          ballast = more;
        } catch (OutOfMemoryError full) {
          length /= 4;
        }
      }
    }
  }
}
