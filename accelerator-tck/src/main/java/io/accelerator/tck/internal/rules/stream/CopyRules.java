package io.accelerator.tck.internal.rules.stream;

import static io.accelerator.model.MemoryKind.DEVICE;
import static io.accelerator.model.MemoryKind.HOST;
import static io.accelerator.model.MemoryKind.PINNED;
import static io.accelerator.tck.internal.harness.DeviceResources.PAGE;
import static io.accelerator.tck.internal.harness.Expect.expectBytes;
import static io.accelerator.tck.internal.harness.Need.A_DEVICE;
import static io.accelerator.tck.internal.harness.Need.PINNED_MEMORY;
import static io.accelerator.tck.internal.harness.Need.PINNING;
import static io.accelerator.tck.internal.harness.Rule.needs;
import static io.accelerator.tck.internal.harness.Rule.rule;

import io.accelerator.model.MemoryKind;
import io.accelerator.tck.internal.harness.Need;
import io.accelerator.tck.internal.harness.PreparedCopy;
import io.accelerator.tck.internal.harness.Rule;
import io.accelerator.tck.internal.harness.RuleContext;
import io.accelerator.tck.internal.harness.TestRegion;
import java.util.List;
import java.util.stream.Stream;

/** Copies, in every direction. */
public final class CopyRules {
  private record Piece(int from, int to, int size) {}

  private static final long[] SIZES = {1, 2, 3, 7, 8, 255, 256, 4096, 4097, 65536, 65537};

  /**
   * Unaligned and aligned pieces. Their shifts from source to destination vary, so that one copy
   * does not hide a fault in the next.
   */
  private static final List<Piece> PIECES =
      List.of(
          new Piece(5, 1, 3),
          new Piece(2, 3, 5),
          new Piece(264, 257, 259),
          new Piece(0, 512, 256),
          new Piece(512, 0, 64),
          new Piece(1, 0, RuleContext.SIZE - 1),
          new Piece(RuleContext.SIZE - 1, RuleContext.SIZE - 1, 1));

  private CopyRules() {}

  public static List<Rule> all() {
    return List.of(
        rule(
            "COPY-1",
            "Any number of bytes, from one up, reaches the device and comes back.",
            needs(A_DEVICE),
            on -> {
              for (long size : SIZES) {
                on.expectPattern(
                    "the bytes that came back",
                    on.write(on.allocate(DEVICE, size), (int) size),
                    (int) size);
              }
            }),
        exactCopyRule(
            "COPY-2",
            "A copy to the device, at any offset, changes exactly its destination.",
            A_DEVICE,
            HOST,
            DEVICE),
        exactCopyRule(
            "COPY-3",
            "A copy to the host, at any offset, changes exactly its destination.",
            A_DEVICE,
            DEVICE,
            HOST),
        exactCopyRule(
            "COPY-4",
            "A copy within a device, at any offset, changes exactly its destination.",
            A_DEVICE,
            DEVICE,
            DEVICE),
        exactCopyRule(
            "COPY-5",
            "A copy from host to host, at any offset, changes exactly its destination.",
            A_DEVICE,
            HOST,
            HOST),
        exactCopyRule(
            "COPY-6",
            "A copy from pinned memory, at any offset, changes exactly its destination.",
            PINNED_MEMORY,
            PINNED,
            DEVICE),
        exactCopyRule(
            "COPY-7",
            "A copy to pinned memory, at any offset, changes exactly its destination.",
            PINNED_MEMORY,
            DEVICE,
            PINNED),
        rule(
            "COPY-8",
            "Every kind of memory can be copied to every other.",
            needs(A_DEVICE),
            on -> {
              List<MemoryKind> kinds = Stream.concat(Stream.of(HOST), on.kinds().stream()).toList();
              List<TestRegion> sources =
                  kinds.stream().map(kind -> on.filled(kind, PreparedCopy.NEW)).toList();
              long stream = on.newStream();
              for (MemoryKind kind : kinds) {
                TestRegion dst = on.allocate(kind);
                sources.forEach(
                    src ->
                        new PreparedCopy(on, src, on.write(dst, PreparedCopy.OLD))
                            .complete(stream));
              }
            }),
        rule(
            "COPY-9",
            "A copy of several megabytes arrives whole, in every direction.",
            needs(A_DEVICE),
            on -> {
              MemoryKind host = on.fastestHostKind();
              List<TestRegion> chain =
                  Stream.of(HOST, HOST, DEVICE, DEVICE, host, DEVICE, HOST)
                      .map(kind -> on.allocate(kind, (4 << 20) + 3))
                      .toList();
              // No other rule uses this seed, so stale memory cannot match by chance.
              int seed = 900 + on.index();
              on.write(chain.get(0), seed);
              for (int i = 1; i < chain.size(); i++) {
                on.copyNow(chain.get(i - 1), chain.get(i));
              }
              on.expectPattern("the end of a chain of copies", chain.get(chain.size() - 1), seed);
            }),
        rule(
            "COPY-10",
            "A copy leaves its source as it was.",
            needs(A_DEVICE),
            on -> {
              for (PreparedCopy copy :
                  List.of(
                      PreparedCopy.onDevice(on),
                      PreparedCopy.between(on, HOST, DEVICE),
                      PreparedCopy.between(on, DEVICE, HOST))) {
                copy.complete(on.newStream());
                on.expectPattern("the source", copy.src(), PreparedCopy.NEW);
              }
            }),
        rule(
            "COPY-11",
            "Two adjacent ranges of one allocation can be copied to each other.",
            needs(A_DEVICE),
            on -> {
              TestRegion whole = on.allocate(DEVICE, 2L * RuleContext.SIZE);
              PreparedCopy.expectBothWays(
                  on,
                  whole.slice(0, RuleContext.SIZE),
                  whole.slice(RuleContext.SIZE, RuleContext.SIZE));
            }),
        rule(
            "COPY-12",
            "Host memory that is pinned only in part is copied whole.",
            needs(PINNING),
            on -> {
              TestRegion pages = on.allocatePages(3);
              TestRegion device = on.allocate(DEVICE, pages.size());
              for (int page = 0; page < 3; page++) {
                TestRegion pinned = on.pin(pages.slice((long) page * PAGE, PAGE), false);
                PreparedCopy.expectBothWays(on, pages, device);
                on.release(pinned);
              }
            }));
  }

  private static Rule exactCopyRule(
      String id, String sentence, Need need, MemoryKind from, MemoryKind to) {
    return rule(
        id,
        sentence,
        needs(need),
        on -> {
          PreparedCopy whole = PreparedCopy.between(on, from, to);
          byte[] source = whole.src().pattern(PreparedCopy.NEW);
          byte[] expected = whole.dst().pattern(PreparedCopy.OLD);
          long stream = on.newStream();
          for (Piece piece : PIECES) {
            int size = piece.size();
            int offset = piece.to();
            on.copy(stream, whole.src().slice(piece.from(), size), whole.dst().slice(offset, size));
            on.sync(stream);
            System.arraycopy(source, piece.from(), expected, offset, size);
            expectBytes(
                "the destination, after a copy of " + size + " bytes to offset " + offset,
                expected,
                on.read(whole.dst()));
          }
        });
  }
}
