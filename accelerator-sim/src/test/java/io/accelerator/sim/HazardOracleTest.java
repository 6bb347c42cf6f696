package io.accelerator.sim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.accelerator.Accelerator;
import io.accelerator.Blocks;
import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceEvent;
import io.accelerator.DeviceStream;
import io.accelerator.MemoryBuffer;
import io.accelerator.model.StreamOption;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Runs generated programs, and compares every call with an oracle that keeps each operation's whole
 * set of ancestors and bytes. A call must throw exactly when the oracle finds a race.
 */
class HazardOracleTest {
  private static final int SIZE = 48;
  private static final int STEPS = 80;
  private static final int PINNED = 3;

  private int hazards;
  private int accepted;

  @Test
  void callsThrowExactlyWhenTheyRace() {
    run(0, 25);
  }

  @Test
  @Tag("slow")
  void soTheyDoInManyMorePrograms() {
    run(1000, 600);
  }

  private void run(int firstSeed, int programs) {
    for (int seed = firstSeed; seed < firstSeed + programs; seed++) {
      try (Accelerator accelerator =
          Accelerator.builder()
              .provider("sim")
              .set("accelerator.leaks", "fail")
              .set("accelerator.staging.memory", "64k")
              .set("accelerator.sim.hazards", "fail")
              .set("accelerator.sim.blocking", "" + (seed % 3 == 0))
              .set("accelerator.sim.high-addresses", "" + (seed % 2 == 0))
              .open()) {
        new Program(accelerator, seed).run();
      }
    }
    assertThat(hazards).isGreaterThan(2 * programs);
    assertThat(accepted).isGreaterThan(10 * programs);
  }

  private record Operation(BitSet read, BitSet written, boolean notKeptAlive) {}

  private record Slice(int buffer, int offset, int length) {
    BitSet bytes() {
      BitSet bytes = new BitSet();
      bytes.set(buffer * SIZE + offset, buffer * SIZE + offset + length);
      return bytes;
    }
  }

  private final class Program {
    final Random random;
    final List<String> log = new ArrayList<>();
    final List<MemoryBuffer> buffers = new ArrayList<>();

    /** The default stream, one that follows it, two others, and one on a second device. */
    final List<DeviceStream> streams = new ArrayList<>();

    final List<DeviceEvent> events = new ArrayList<>();
    final List<Operation> operations = new ArrayList<>();
    final BitSet beforeHost = new BitSet();
    final BitSet[] beforeStream = sets(5);
    final BitSet[] beforeEvent = sets(5);
    final BitSet[] beforeClose = sets(4);

    /** A launch that fails once its kernel has run may hide the reads before it. */
    boolean stopped;

    Program(Accelerator accelerator, int seed) {
      random = new Random(seed * 0x9E3779B97F4A7C15L);
      log.add("seed " + seed);
      for (int i = 0; i < PINNED; i++) {
        buffers.add(accelerator.device(0).allocate(SIZE));
      }
      buffers.add(accelerator.device(0).allocatePinned(SIZE));
      streams.add(accelerator.device(0).defaultStream());
      streams.add(accelerator.device(0).createStream(StreamOption.ORDER_AFTER_DEFAULT));
      streams.add(accelerator.device(0).createStream());
      streams.add(accelerator.device(0).createStream());
      streams.add(accelerator.device(1).createStream());
      streams.forEach(stream -> events.add(stream.device().createEvent()));
    }

    void run() {
      try {
        for (int i = 0; i < STEPS && !stopped; i++) {
          step();
        }
        if (!stopped) {
          closeOneBuffer();
        }
      } finally {
        streams.forEach(DeviceStream::synchronize);
        streams.forEach(DeviceStream::close);
        events.forEach(DeviceEvent::close);
        buffers.forEach(MemoryBuffer::close);
      }
    }

    void step() {
      int s = random.nextInt(streams.size());
      int e = random.nextInt(events.size());
      DeviceStream stream = streams.get(s);
      int length = 1 + random.nextInt(12);
      Slice a = slice(random.nextInt(PINNED), length);
      // The CPU's own copies wait for the default stream, which the oracle does not model.
      int others = s == 0 ? PINNED : PINNED + 1;
      Slice b = slice((a.buffer + 1 + random.nextInt(others - 1)) % others, length);
      Slice from = random.nextBoolean() ? a : b;
      Slice to = from.equals(a) ? b : a;
      BitSet none = new BitSet();
      // Another device's memory is filled in several copies, of which some may be accepted.
      int choice = Math.max(random.nextInt(15), s == 4 ? 1 : 0);
      log.add("%s: stream %s, event %s, %s, %s".formatted(choice, s, e, from, to));
      switch (choice) {
        case 0 -> queue(s, none, a.bytes(), () -> stream.fill(view(a), (byte) 1));
        case 1 -> queue(s, from.bytes(), to.bytes(), () -> stream.copy(view(from), view(to)));
        case 2 -> copyRows(s, from.buffer, to.buffer);
        case 3 -> copyBlocks(s, from.buffer, to.buffer);
        case 4, 5 -> launch(s, a);
        case 6, 7 -> {
          stream.record(events.get(s));
          beforeEvent[s] = (BitSet) advance(s).clone();
        }
        case 8, 9, 10 -> {
          stream.waitFor(events.get(e));
          advance(s).or(beforeEvent[e]);
        }
        case 11 -> {
          if (random.nextBoolean() ? stream.isIdle() : finished(stream::synchronize)) {
            beforeHost.or(beforeStream[s]);
          }
        }
        case 12 -> {
          DeviceEvent event = events.get(e);
          if (random.nextBoolean() ? event.isDone() : finished(() -> event.whenDone().join())) {
            beforeHost.or(beforeEvent[e]);
          }
        }
        case 13 -> blocking(from, none, from.bytes(), () -> view(from).copyFrom(new byte[length]));
        default -> blocking(from, from.bytes(), none, () -> view(from).copyTo(new byte[length]));
      }
    }

    void copyRows(int s, int from, int to) {
      int pitch = 4 + random.nextInt(8);
      Slice src = slice(from, 3 * pitch);
      Slice dst = slice(to, 3 * pitch);
      BitSet read = new BitSet();
      BitSet written = new BitSet();
      for (int row = 0; row < 3; row++) {
        read.or(new Slice(from, src.offset + row * pitch, 2).bytes());
        written.or(new Slice(to, dst.offset + row * pitch, 2).bytes());
      }
      queue(
          s,
          read,
          written,
          () -> streams.get(s).copyRows(view(src), pitch, view(dst), pitch, 2, 3));
    }

    void copyBlocks(int s, int from, int to) {
      int[] src = random.ints(0, SIZE / 2).limit(3).toArray();
      int[] dst = random.ints(0, SIZE / 2).distinct().limit(3).toArray();
      BitSet read = new BitSet();
      BitSet written = new BitSet();
      for (int i = 0; i < 3; i++) {
        read.or(new Slice(from, 2 * src[i], 2).bytes());
        written.or(new Slice(to, 2 * dst[i], 2).bytes());
      }
      Blocks source = Blocks.of(buffers.get(from), 2, src);
      Blocks target = Blocks.of(buffers.get(to), 2, dst);
      queue(s, read, written, () -> streams.get(s).copyBlocks(source, target));
    }

    void launch(int s, Slice argument) {
      int[] changed = random.ints(0, argument.length).distinct().limit(random.nextInt(2)).toArray();
      BitSet written = new BitSet();
      for (int at : changed) {
        written.set(argument.buffer * SIZE + argument.offset + at);
      }
      SimulatedDevice.Kernel kernel =
          arguments -> {
            for (int at : changed) {
              arguments.get(0).put(at, (byte) (arguments.get(0).get(at) + 1));
            }
          };
      DeviceStream stream = streams.get(s);
      SimulatedDevice sim = SimulatedDevice.of(stream.device());
      DeviceBuffer buffer = (DeviceBuffer) view(argument);
      boolean failsAtOnce = races(advance(s), argument.bytes(), new BitSet());
      Operation operation = new Operation(argument.bytes(), written, true);
      if (!check(advance(s), operation, () -> sim.launch(stream.nativeHandle(), kernel, buffer))) {
        stopped = !failsAtOnce;
      } else if (random.nextBoolean()) {
        stream.keepAlive(buffer);
        beforeClose[argument.buffer].or(beforeStream[s]);
      }
    }

    void queue(int s, BitSet read, BitSet written, Runnable call) {
      check(advance(s), new Operation(read, written, false), call);
      // Even after a refusal, the API counts the buffers as used by the stream.
      for (BitSet bytes : List.of(read, written)) {
        bytes.stream().forEach(at -> beforeClose[at / SIZE].or(beforeStream[s]));
      }
    }

    void blocking(Slice slice, BitSet read, BitSet written, Runnable call) {
      if (slice.buffer != PINNED) {
        streams.get(0).synchronize();
        beforeHost.or(beforeStream[0]);
      }
      check(beforeHost, new Operation(read, written, false), call);
    }

    /** Makes a call, and returns whether it was rightly accepted. */
    boolean check(BitSet before, Operation operation, Runnable call) {
      if (expect(races(before, operation.read, operation.written), call)) {
        return false;
      }
      before.set(operations.size());
      operations.add(operation);
      return true;
    }

    boolean races(BitSet before, BitSet read, BitSet written) {
      for (int i = 0; i < operations.size(); i++) {
        Operation other = operations.get(i);
        if (!before.get(i)
            && !beforeHost.get(i)
            && (other.written.intersects(read)
                || other.written.intersects(written)
                || other.read.intersects(written))) {
          return true;
        }
      }
      return false;
    }

    void closeOneBuffer() {
      int buffer = random.nextInt(PINNED);
      log.add("close " + buffer);
      boolean early = false;
      for (int i = 0; i < operations.size(); i++) {
        early |=
            operations.get(i).notKeptAlive
                && operations.get(i).read.intersects(new Slice(buffer, 0, SIZE).bytes())
                && !beforeHost.get(i)
                && !beforeClose[buffer].get(i);
      }
      expect(early, buffers.get(buffer)::close);
    }

    boolean expect(boolean hazard, Runnable call) {
      Throwable thrown = catchThrowable(call::run);
      if (hazard) {
        hazards++;
        assertThat(thrown)
            .as(() -> String.join("\n", log))
            .isInstanceOf(IllegalStateException.class)
            .hasMessageStartingWith("Hazard");
      } else {
        accepted++;
        assertThat(thrown).as(() -> String.join("\n", log)).isNull();
      }
      return hazard;
    }

    BitSet advance(int s) {
      if (s == 1) {
        beforeStream[1].or(beforeStream[0]);
      }
      return beforeStream[s];
    }

    Slice slice(int buffer, int length) {
      return new Slice(buffer, random.nextInt(SIZE - length + 1), length);
    }

    MemoryBuffer view(Slice slice) {
      return buffers.get(slice.buffer).slice(slice.offset, slice.length);
    }
  }

  private static boolean finished(Runnable wait) {
    wait.run();
    return true;
  }

  private static BitSet[] sets(int count) {
    BitSet[] sets = new BitSet[count];
    for (int i = 0; i < count; i++) {
      sets[i] = new BitSet();
    }
    return sets;
  }
}
