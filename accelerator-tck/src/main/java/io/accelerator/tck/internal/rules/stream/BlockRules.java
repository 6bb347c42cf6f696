package io.accelerator.tck.internal.rules.stream;

import static io.accelerator.model.MemoryKind.DEVICE;
import static io.accelerator.model.MemoryKind.HOST;
import static io.accelerator.tck.internal.harness.Expect.expectBytes;
import static io.accelerator.tck.internal.harness.Need.A_DEVICE;
import static io.accelerator.tck.internal.harness.PreparedCopy.NEW;
import static io.accelerator.tck.internal.harness.PreparedCopy.OLD;
import static io.accelerator.tck.internal.harness.Rule.needs;
import static io.accelerator.tck.internal.harness.Rule.rule;
import static io.accelerator.tck.internal.rules.stream.PieceList.WORD;

import io.accelerator.model.MemoryKind;
import io.accelerator.tck.internal.harness.BlockCopies;
import io.accelerator.tck.internal.harness.CallerThread;
import io.accelerator.tck.internal.harness.Declined;
import io.accelerator.tck.internal.harness.PreparedCopy;
import io.accelerator.tck.internal.harness.Rule;
import io.accelerator.tck.internal.harness.RuleContext;
import io.accelerator.tck.internal.harness.TestRegion;
import io.accelerator.tck.internal.harness.Work;
import io.accelerator.tck.internal.rules.stream.PieceList.Piece;
import java.util.List;
import java.util.Random;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/**
 * {@code tryCopyBlocks} on irregular lists, compared whole with byte arrays. The tables and the
 * ladders try it on regular ones.
 */
public final class BlockRules {
  private static final int PENDING_CALLS = 100;
  private static final int THREADS = 4;
  private static final int ROUNDS = 20;

  /** Whether the provider accepted any call in this run of a rule. */
  private volatile boolean accepted;

  private BlockRules() {}

  public static List<Rule> all() {
    return List.of(
        offered(
            "BLOCKS-1",
            "A copy of any list of blocks, in any direction or within one buffer, moves each piece"
                + " and nothing else, or is declined and changes nothing. It neither changes nor"
                + " keeps its array.",
            BlockRules::generatedLists),
        offered(
            "BLOCKS-2",
            "Blocks are exact at every alignment of either buffer, of either offset and of the"
                + " length.",
            BlockRules::alignments),
        offered(
            "BLOCKS-3",
            "Each of a hundred pending copies of blocks keeps its own pieces and its place in the"
                + " stream, and the caller does not wait.",
            BlockRules::pendingCalls),
        offered(
            "BLOCKS-4",
            "Several threads may copy blocks at once, with one array or with their own.",
            BlockRules::threads));
  }

  private static Rule offered(
      String id, String sentence, BiConsumer<BlockRules, RuleContext> body) {
    return rule(
            id,
            sentence,
            needs(A_DEVICE),
            on -> {
              BlockCopies.warmUp(on);
              BlockRules rules = new BlockRules();
              body.accept(rules, on);
              if (!rules.accepted) {
                throw new Declined(Work.BLOCKS.toString());
              }
            })
        .since("0.2");
  }

  private void generatedLists(RuleContext on) {
    Random random = new Random(on.seed() * 1_000_003 + on.index());
    List<MemoryKind> kinds = Stream.of(DEVICE, on.fastestHostKind(), HOST).distinct().toList();
    int rounds = on.isThorough() ? 40 : on.triesEveryCase() ? 8 : 1;
    for (int round = 0; round < rounds; round++) {
      for (MemoryKind from : kinds) {
        for (MemoryKind to : kinds) {
          check(on, PieceList.generate(random), from, 0, to, 0);
        }
      }
      PieceList apart = PieceList.generate(random);
      PieceList list = apart.withDestinationsMovedBy(apart.srcEnd());
      on.inCase(
          list + ", within one buffer",
          each -> {
            TestRegion both = each.write(each.allocate(DEVICE, list.dstEnd() + WORD), NEW);
            copyAndCompare(each, list, both, both, both.pattern(NEW));
          });
    }
  }

  /** A provider may choose the width of its words for each piece, or once for the whole list. */
  private void alignments(RuleContext on) {
    for (int body : List.of(0, 4 * WORD)) {
      PieceList list = PieceList.everyAlignment(body);
      check(on, list, DEVICE, 0, DEVICE, 0);
      check(on, list, on.fastestHostKind(), 0, DEVICE, 0);
      check(on, list, DEVICE, 0, on.fastestHostKind(), 0);
    }
    PieceList aligned = PieceList.alignedButFor(0, new Piece(0, 0, 0));
    for (int off = 1; off <= WORD; off *= 2) {
      check(on, aligned, DEVICE, off, DEVICE, 0);
      check(on, aligned, DEVICE, 0, DEVICE, off);
      check(on, aligned, DEVICE, off, DEVICE, off);
      for (Piece amount :
          List.of(new Piece(off, 0, 0), new Piece(0, off, 0), new Piece(0, 0, off))) {
        for (int position = 0; position < 3; position++) {
          check(on, PieceList.alignedButFor(position, amount), DEVICE, 0, DEVICE, 0);
        }
      }
    }
  }

  /** Copies between new buffers, which start so many bytes into their allocations. */
  private void check(
      RuleContext on, PieceList list, MemoryKind from, int srcStart, MemoryKind to, int dstStart) {
    on.inCase(
        list.toString(),
        each -> {
          TestRegion src = each.write(buffer(each, from, srcStart, list.srcEnd()), NEW);
          TestRegion dst = each.write(buffer(each, to, dstStart, list.dstEnd() + WORD), OLD);
          copyAndCompare(each, list, src, dst, dst.pattern(OLD));
          each.expectPattern("the source", src, NEW);
        });
  }

  private static TestRegion buffer(RuleContext on, MemoryKind kind, int start, long size) {
    return on.allocate(kind, start + size).slice(start, size);
  }

  private void copyAndCompare(
      RuleContext on, PieceList list, TestRegion src, TestRegion dst, byte[] expected) {
    long stream = on.newStream();
    expectIf(BlockCopies.queue(on, stream, src, dst, list.toArray()), list, src, expected);
    on.sync(stream);
    expectBytes(dst + ", from " + src, expected, on.read(dst));
  }

  /** Adds a call's pieces to the expected bytes, unless the call was declined. */
  private void expectIf(boolean queued, PieceList list, TestRegion src, byte[] expected) {
    if (queued) {
      accepted = true;
      list.apply(src.pattern(NEW), expected);
    }
  }

  /** One copy behind the gate writes the source first, and another reads the destination last. */
  private void pendingCalls(RuleContext on) {
    PreparedCopy earlier = PreparedCopy.onDevice(on);
    TestRegion src = earlier.dst();
    TestRegion dst = on.filled(DEVICE, OLD);
    TestRegion later = on.allocate(DEVICE);
    byte[] expected = dst.pattern(OLD);
    long stream = on.newStream();
    Runnable open = on.hold(stream);
    earlier.queue(stream);
    for (int call = 0; call < PENDING_CALLS; call++) {
      PieceList list = pair(call);
      expectIf(BlockCopies.queue(on, stream, src, dst, list.toArray()), list, src, expected);
    }
    on.copy(stream, dst, later);
    open.run();
    on.sync(stream);
    expectBytes(later.toString(), expected, on.read(later));
  }

  /** Returns two small pieces, whose destinations no other number's overlap. */
  private static PieceList pair(int number) {
    int dst = 1 + 9 * number;
    return new PieceList(List.of(new Piece(500 + number, dst + 5, 3), new Piece(number, dst, 4)));
  }

  private void threads(RuleContext on) {
    TestRegion src = on.filled(DEVICE, NEW);
    List<long[]> arrays =
        Stream.iterate(0, i -> i + 1).limit(2 * ROUNDS).map(i -> pair(i).toArray()).toList();
    CallerThread.runTogether(
        THREADS,
        (thread, barrier) -> {
          TestRegion dst = on.filled(DEVICE, OLD);
          byte[] expected = dst.pattern(OLD);
          long stream = on.newStream();
          for (int number = thread % 2; number < arrays.size(); number += 2) {
            barrier.run();
            boolean queued = BlockCopies.call(on, stream, src, dst, arrays.get(number), 2);
            expectIf(queued, pair(number), src, expected);
          }
          on.sync(stream);
          expectBytes(dst.toString(), expected, on.read(dst));
        });
  }
}
