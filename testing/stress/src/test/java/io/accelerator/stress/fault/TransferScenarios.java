package io.accelerator.stress.fault;

import static io.accelerator.model.Capability.IPC_MEMORY;
import static io.accelerator.stress.fault.ScenarioContext.SIZE;
import static org.assertj.core.api.Assertions.assertThat;

import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceStream;
import io.accelerator.HostBuffer;
import io.accelerator.MemoryBuffer;
import io.accelerator.transfer.CopyQueue;
import io.accelerator.transfer.HostRegistry;
import io.accelerator.transfer.Segment;
import io.accelerator.transfer.SegmentDescriptor;
import io.accelerator.transfer.SegmentImporter;
import java.util.List;

/** Scenarios for the transfer module's copy queues and segments. */
final class TransferScenarios {
  static final List<Scenario> ALL =
      List.of(
          Scenario.of("copy queue", TransferScenarios::copyQueue),
          Scenario.of("segments", TransferScenarios::segments, IPC_MEMORY),
          Scenario.of("importer", TransferScenarios::importer, IPC_MEMORY));

  private TransferScenarios() {}

  private static void copyQueue(ScenarioContext on) {
    HostBuffer first = on.host();
    DeviceBuffer middle = on.buffer();
    HostBuffer last = on.host();
    byte[] bytes = on.write(first);
    HostRegistry registry = on.keep(HostRegistry.create(on.accelerator));
    registry.register("first", first);
    CopyQueue<String> queue = on.keep(CopyQueue.create(on.device, registry));
    assertThat(queue.offer(first, middle, "up")).isTrue();
    registry.register("last", last);
    assertThat(nextTag(queue)).isEqualTo("up");
    List<MemoryBuffer> halves = List.of(middle.slice(0, 5), middle.slice(5, SIZE - 5));
    assertThat(queue.offer(halves, List.of(last, last.slice(5, SIZE - 5)), "down")).isTrue();
    assertThat(nextTag(queue)).isEqualTo("down");
    on.expect(last, bytes);
  }

  private static String nextTag(CopyQueue<String> queue) {
    for (String tag = queue.poll(); ; tag = queue.poll()) {
      if (tag != null) {
        return tag;
      }
      Thread.onSpinWait();
    }
  }

  private static void segments(ScenarioContext on) {
    DeviceStream stream = on.stream();
    Segment borrowed = on.keep(Segment.of(on.buffer()));
    Segment owned = on.keep(Segment.allocate(on.device, SIZE));
    stream.fill(owned.buffer(), (byte) 3);
    assertThat(owned.descriptor(stream).size()).isEqualTo(SIZE);
    assertThat(borrowed.descriptor(stream).size()).isEqualTo(SIZE);
    borrowed.close();
  }

  private static void importer(ScenarioContext on) {
    SegmentImporter importer = on.keep(SegmentImporter.create(on.accelerator));
    DeviceStream stream = on.stream();
    DeviceStream theirs = on.peer().createStream();
    for (int round = 0; round < 2; round++) {
      Segment segment = Segment.allocate(on.peer(), SIZE);
      byte[] bytes = on.write(segment.buffer());
      SegmentDescriptor descriptor = segment.descriptor(theirs);
      theirs.synchronize();
      try (DeviceBuffer miss = on.keep(importer.open(descriptor));
          DeviceBuffer hit = on.keep(importer.open(descriptor, stream))) {
        on.expect(miss, bytes);
        assertThat(hit.size()).isEqualTo(SIZE);
      }
    }
  }
}
