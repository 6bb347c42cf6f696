package io.accelerator.examples.transfer;

import io.accelerator.BufferPool;
import io.accelerator.Device;
import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceStream;
import io.accelerator.HostBuffer;
import io.accelerator.MemoryBuffer;
import io.accelerator.examples.transfer.ChannelRules.End;
import io.accelerator.examples.transfer.ChannelRules.Route;
import io.accelerator.examples.transfer.Placement.Shape;
import io.accelerator.model.MemoryKind;
import io.accelerator.transfer.BufferChannel;
import io.accelerator.transfer.TransferResult;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.stream.LongStream;

/**
 * Sends every kind and shape of memory to every other, at sizes around each of the channel's
 * limits. It checks each message's route, and every byte of both buffers against byte arrays. Both
 * JVMs draw the same random numbers, so each knows what the other does.
 */
final class MatrixCheck implements AutoCloseable {
  private static final int LARGEST_MESSAGE = 32 << 20;

  /** Sizes that all take the same route. */
  private record Sizes(long least, long most) {}

  private record Form(BufferKind kind, Shape shape) {}

  private record Case(Form from, Form to, Sizes sizes) {}

  private final Device device;
  private final BufferChannel channel;
  private final boolean leads;
  private final ChannelRules rules;
  private final BufferPool<DeviceBuffer> pool;
  private final DeviceStream stream;

  MatrixCheck(Device device, BufferChannel channel, boolean leads) {
    this.device = device;
    this.channel = channel;
    this.leads = leads;
    rules = ChannelRules.of(device);
    pool = device.createPool(2L * LARGEST_MESSAGE);
    stream = device.createStream();
  }

  /**
   * Runs all the cases, or a sample if there are more than {@code count}, which is the seed too.
   */
  void run(long count) throws IOException {
    Random random = new Random(count);
    List<Case> cases = cases();
    Collections.shuffle(cases, random);
    List<Case> chosen = cases.subList(0, (int) Math.min(count, cases.size()));
    Map<String, Integer> routes = new TreeMap<>();
    for (Case next : chosen) {
      routes.merge(check(next, random).toString(), 1, Integer::sum);
    }
    if (leads) {
      routes.forEach((route, messages) -> System.out.println(route + ": " + messages));
      System.out.printf("%s of %s cases match, among %s%n", chosen.size(), cases.size(), kinds());
    }
  }

  private List<BufferKind> kinds() {
    return Arrays.stream(BufferKind.values()).filter(kind -> kind.existsOn(device)).toList();
  }

  private List<Case> cases() {
    List<Form> forms =
        kinds().stream()
            .flatMap(kind -> Arrays.stream(Shape.values()).map(shape -> new Form(kind, shape)))
            .toList();
    List<Case> cases = new ArrayList<>();
    for (Form from : forms) {
      for (Form to : forms) {
        boolean managed = from.kind == BufferKind.MANAGED || to.kind == BufferKind.MANAGED;
        // The rest of a managed buffer is for the gaps.
        long largest = managed ? BufferKind.LARGEST_MANAGED * 7 / 8 : LARGEST_MESSAGE;
        long least = 0;
        for (long limit : new long[] {rules.eagerLimit(), rules.crossover(), largest}) {
          long most = Math.min(limit, largest);
          if (least <= most) {
            cases.add(new Case(from, to, new Sizes(least, most)));
            least = most + 1;
          }
        }
      }
    }
    return cases;
  }

  /** Returns a size at or near a limit: of the range, a chunk, the ring or the staging buffer. */
  private int size(Sizes sizes, Random random) {
    long[] limits =
        LongStream.of(
                sizes.least,
                rules.eagerLimit(),
                rules.crossover(),
                rules.chunkSize(),
                4 * rules.chunkSize(),
                5 * rules.eagerLimit(),
                rules.staging(),
                2 * rules.staging())
            .filter(limit -> limit >= sizes.least && limit <= sizes.most)
            .distinct()
            .toArray();
    long limit = limits[random.nextInt(limits.length)];
    long near = limit + (random.nextBoolean() ? random.nextInt(-1, 2) : random.nextInt(-999, 999));
    return (int) Math.max(sizes.least, Math.min(near, sizes.most));
  }

  private Route check(Case next, Random random) throws IOException {
    Placement source = Placement.random(next.from.shape, size(next.sizes, random), random);
    while (source.size() > next.sizes.most) { // Rows round the size up.
      source = Placement.random(next.from.shape, size(next.sizes, random), random);
    }
    int size = source.size();
    int spare = random.nextBoolean() ? 0 : random.nextInt(100);
    End from = new End(next.from.kind, source);
    End to = new End(next.to.kind, Placement.random(next.to.shape, size + spare, random));
    boolean sends = random.nextBoolean() == leads;
    BufferKind kind = (sends ? from : to).kind();
    Placement own = (sends ? from : to).placement();

    SplittableRandom bytes = new SplittableRandom(random.nextLong());
    byte[] message = new byte[size];
    byte[] expected = new byte[own.extent()];
    bytes.nextBytes(message);
    (sends ? bytes.split() : bytes).nextBytes(expected); // The two ends' gaps differ.
    byte[] actual = expected.clone();
    own.scatter(message, expected);

    String name = "%s bytes from %s to %s".formatted(size, from, to);
    TransferResult result;
    try (MemoryBuffer memory = allocate(kind, own.extent())) {
      MemoryBuffer buffer =
          kind == BufferKind.REGISTERED
              ? device.register((HostBuffer) memory) // It is closed with the memory.
              : memory;
      buffer.copyFrom(sends ? expected : actual);
      result = sends ? own.send(channel, buffer) : own.receive(channel, buffer);
      buffer.copyTo(actual);
    } catch (IOException | RuntimeException e) {
      throw new IOException(name + " failed.", e);
    }
    int wrong = Arrays.mismatch(expected, actual);
    CheckSteps.require(wrong < 0, "%s: byte %s is wrong after %s".formatted(name, wrong, result));
    Route route = rules.route(size, from, to);
    CheckSteps.require(
        result.size() == size && Route.of(result).equals(route),
        "%s should be %s, but was %s".formatted(name, route, result));
    return route;
  }

  private MemoryBuffer allocate(BufferKind kind, long size) {
    return switch (kind) {
      case HOST, REGISTERED -> device.accelerator().allocateHost(size);
      case PINNED -> device.allocatePinned(size);
      case PLAIN -> device.allocate(size);
      case MANAGED -> device.allocate(size, MemoryKind.MANAGED);
      case POOL -> device.allocate(size, MemoryKind.POOL);
      case VMM -> device.allocate(size, MemoryKind.VMM);
      case STREAM_ORDERED -> stream.allocate(size);
      case BUFFER_POOL -> pool.allocate(size);
    };
  }

  @Override
  public void close() {
    stream.close();
    pool.close();
  }
}
