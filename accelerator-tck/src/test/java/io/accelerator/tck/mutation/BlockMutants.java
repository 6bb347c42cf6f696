package io.accelerator.tck.mutation;

import static io.accelerator.model.MemoryKind.DEVICE;
import static io.accelerator.model.MemoryKind.PINNED;
import static io.accelerator.model.MemoryKind.POOL;
import static io.accelerator.tck.mutation.Mutant.WAITED;
import static io.accelerator.tck.mutation.Mutant.WRONG_BYTES;
import static io.accelerator.tck.mutation.Mutant.mutant;
import static io.accelerator.tck.mutation.Mutation.answer;
import static io.accelerator.tck.mutation.Mutation.before;

import io.accelerator.model.AcceleratorException;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.LongUnaryOperator;
import java.util.stream.Stream;

/** Faults in {@code tryCopyBlocks}. */
final class BlockMutants {
  private static final String CALL = "tryCopyBlocks";
  private static final int SRC = 0;
  private static final int DST = 1;
  private static final int LENGTH = 2;

  private BlockMutants() {}

  static List<Mutant> all() {
    return Stream.of(lists(), alignments(), order(), generatedCases())
        .flatMap(List::stream)
        .toList();
  }

  private static List<Mutant> lists() {
    return List.of(
        mutant(
            "BLOCKS-1",
            "takes the count from the array's length",
            WRONG_BYTES,
            answer(CALL, c -> c.with("count", pieces(c).length / 3).proceed())),
        mutant(
            "BLOCKS-1",
            "reads the array when the work runs",
            WRONG_BYTES,
            answer(CALL, c -> queueFrom(pieces(c), c))),
        mutant(
            "BLOCKS-1",
            "turns the array's offsets into addresses",
            "leave its array alone",
            Mutation.after(CALL, c -> pieces(c)[SRC] += c.number("src"))),
        mutant(
            "BLOCKS-1",
            "declines an upload after it has queued it",
            WRONG_BYTES,
            answer(CALL, c -> !(Boolean) c.proceed()).when(c -> c.copies(PINNED, DEVICE))),
        mutant(
            "BLOCKS-1",
            "merges pieces that are neighbours in the destination alone",
            WRONG_BYTES,
            editing(
                p -> {
                  if (p[DST] + p[LENGTH] == p[3 + DST]) {
                    p[3 + SRC] = Math.min(p[3 + SRC], p[SRC] + p[LENGTH]);
                  }
                })),
        mutant(
            "BLOCKS-1",
            "does nothing within one buffer",
            "within one buffer",
            answer(CALL, c -> true).when(c -> c.number("src") == c.number("dst"))),
        mutant(
            "BLOCKS-1",
            "declines its first hundred calls, and then drops a piece",
            WRONG_BYTES,
            answer(CALL, c -> c.count("calls") > 100 && (Boolean) withoutLastPiece(c))));
  }

  private static List<Mutant> alignments() {
    return List.of(
        mutant(
            "BLOCKS-2",
            "drops a tail of 13 bytes",
            WRONG_BYTES,
            changing(LENGTH, length -> length > 16 && length % 16 == 13 ? length - 13 : length)),
        mutant(
            "BLOCKS-2",
            "judges alignment without the buffer's own",
            WRONG_BYTES,
            Mutation.alter(CALL, "src", src -> src & -16)
                .when(c -> Arrays.stream(pieces(c), 0, 3 * count(c)).allMatch(n -> n % 16 == 0))),
        mutant(
            "BLOCKS-2",
            "judges alignment by the first piece",
            WRONG_BYTES,
            changing(DST, offset -> offset & -4)
                .when(c -> Arrays.stream(pieces(c), 0, 3).allMatch(n -> n % 16 == 0))));
  }

  private static List<Mutant> order() {
    Mutant overtakes =
        mutant(
            "BLOCKS-3",
            "copies blocks on another stream",
            WRONG_BYTES,
            answer(CALL, MutatedCall::runOnAnotherStream));
    return List.of(
        overtakes,
        overtakes.withoutGates(),
        mutant(
            "BLOCKS-3",
            "reuses a ring of 64 tables while they are pending",
            WRONG_BYTES,
            answer(CALL, c -> queueFrom(table(c, c.count("calls") % 64), c))),
        mutant(
            "BLOCKS-3",
            "waits for the stream before it reuses its table",
            WAITED,
            before(CALL, c -> c.device.syncStream(c.stream()))),
        mutant(
                "BLOCKS-4",
                "shares one table between threads",
                WRONG_BYTES,
                answer(
                        CALL,
                        c -> {
                          long[] shared = table(c, "shared");
                          // Of four threads, three cannot all have the same pieces.
                          c.count("calls");
                          c.process.machine.await(() -> (Long) c.remember("calls", () -> 0L) > 2);
                          return c.with("pieces", shared).proceed();
                        })
                    .when(c -> pieces(c).length == 3 * count(c)))
            .eager(),
        HistoryMutants.shrunk(
            "HISTORY-2",
            "lets blocks overtake the work before them",
            WRONG_BYTES,
            answer(CALL, MutatedCall::runOnAnotherStream)));
  }

  private static List<Mutant> generatedCases() {
    return List.of(
        mutant(
            "TABLE-10",
            "cuts a piece from a pool short",
            WRONG_BYTES,
            editing(p -> p[LENGTH] = 1).when(c -> c.copies(POOL, DEVICE))),
        mutant(
            "TABLE-6",
            "copies blocks from pinned memory at once",
            WRONG_BYTES + ".*" + CALL,
            answer(CALL, MutatedCall::runOnAnotherStream).when(c -> c.copies(PINNED, DEVICE))),
        mutant(
            "SIZE-9",
            "keeps a source offset in 32 bits",
            WRONG_BYTES,
            changing(SRC, n -> n & 0xffff_ffffL)),
        mutant(
            "SIZE-9",
            "caps a length at 32 bits",
            WRONG_BYTES,
            changing(LENGTH, n -> Math.min(n, 0xffff_ffffL))),
        mutant(
            "SIZE-9",
            "copies at most 65,535 pieces",
            WRONG_BYTES,
            answer(CALL, c -> c.with("count", Math.min(count(c), 0xffff)).proceed())),
        mutant(
            "LEAK-3",
            "keeps an event for each copy of blocks",
            "DEVICE memory|HOST memory",
            before(CALL, c -> c.device.createEvent(Set.of()))),
        mutant(
            "LOST-3",
            "reports a loss as a failed launch",
            CALL + " to succeed",
            Mutation.failing(CALL, AcceleratorException.Kind.DRIVER).when(c -> c.device.lost)));
  }

  private static long[] pieces(MutatedCall call) {
    return (long[]) call.get("pieces");
  }

  private static int count(MutatedCall call) {
    return (int) call.number("count");
  }

  private static Object withoutLastPiece(MutatedCall call) {
    return call.with("count", Math.max(2, count(call) - 1)).proceed();
  }

  /** Makes the call with an edited copy of the array. */
  private static Mutation editing(Consumer<long[]> edit) {
    return answer(
        CALL,
        call -> {
          long[] copy = pieces(call).clone();
          edit.accept(copy);
          return call.with("pieces", copy).proceed();
        });
  }

  private static Mutation changing(int field, LongUnaryOperator change) {
    return editing(
        pieces -> {
          for (int i = field; i < pieces.length; i += 3) {
            pieces[i] = change.applyAsLong(pieces[i]);
          }
        });
  }

  /** Copies the first two pieces into the table with this key, and returns it. */
  private static long[] table(MutatedCall call, Object key) {
    long[] table = (long[]) call.remember(key, () -> new long[6]);
    System.arraycopy(pieces(call), 0, table, 0, table.length);
    return table;
  }

  /** Queues work that reads the pieces only when it runs. */
  private static boolean queueFrom(long[] pieces, MutatedCall call) {
    call.queue()
        .add(
            () ->
                call.process.movePieces(
                    call.number("src"), call.number("dst"), pieces, count(call)));
    return true;
  }
}
