package io.accelerator.cuda.fake;

import io.accelerator.fakegpu.FakeIpcFile;
import io.accelerator.fakegpu.FakeScheduler.Mark;
import io.accelerator.fakegpu.FakeScheduler.Queue;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/**
 * An event that processes share. Its file holds the number of the latest recording, then a ring of
 * the numbers that were reached, since recordings on different streams are reached in any order.
 */
final class FakeIpcEvent extends FakeStreams.Event {
  private static final char TYPE = 'E';
  private static final int RING = 4096;
  private static final VarHandle LONGS =
      MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());

  final FakeIpcFile file;
  final boolean opened;
  private Mark recordedHere = Mark.REACHED;

  private FakeIpcEvent(long context, FakeIpcFile file, boolean opened) {
    super(context, FakeStreams.INTERPROCESS | FakeStreams.DISABLE_TIMING);
    this.file = file;
    this.opened = opened;
  }

  static FakeIpcEvent create(long context) {
    return new FakeIpcEvent(context, FakeIpcFile.create(TYPE, 0, 8 + 8 * RING), false);
  }

  static FakeIpcEvent open(long context, byte[] token) {
    return new FakeIpcEvent(context, FakeIpcFile.open(TYPE, token), true);
  }

  private static int place(long number) {
    return 8 + 8 * (int) (number % RING);
  }

  @Override
  void record(Queue queue) {
    long number = (long) LONGS.getAndAdd(file.bytes, 0, 1L) + 1;
    recordedHere = queue.add(() -> LONGS.setVolatile(file.bytes, place(number), number));
  }

  @Override
  Mark latest() {
    long number = (long) LONGS.getVolatile(file.bytes, 0);
    Mark local = recordedHere;
    return () -> {
      local.advance();
      return (long) LONGS.getVolatile(file.bytes, place(number)) >= number;
    };
  }

  @Override
  void destroy() {
    if (!opened) {
      file.delete();
    }
  }
}
