package io.accelerator.cuda.device;

import io.accelerator.cuda.binding.Cu;
import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AcceleratorException.Kind;
import io.accelerator.spi.HostMemory;
import java.nio.LongBuffer;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Pinned memory for the tables that tell the kernel what to copy. A table must stay as it is until
 * its kernel has run, and nothing here may wait for that.
 *
 * <p>Tables are cut one after another from a few slabs of growing size, each allocated when it is
 * first needed. A slab has an event for each stream that reads it. When it is full and those events
 * are done, it starts again from its beginning.
 */
final class PieceTables {
  /** A reserved table. Record its event behind the kernel that reads it, and then release it. */
  record Table(Slab slab, long address, int bytes, long event) {
    LongBuffer values() {
      return HostMemory.asByteBuffer(address, bytes).asLongBuffer();
    }
  }

  private static final int ALIGNMENT = 128;

  private final DeviceContext context;

  /** The last one takes the most pieces that the API passes, a little over 8 million. */
  private final List<Slab> slabs =
      Stream.of(1, 8, 32, 200).map(mib -> new Slab(mib << 20)).toList();

  PieceTables(DeviceContext context) {
    this.context = context;
  }

  /** Returns null if no slab has room until some kernels have run, or the host has no memory. */
  synchronized @Nullable Table reserve(long stream, long bytes) {
    long aligned = (bytes + ALIGNMENT - 1) & -ALIGNMENT;
    for (Slab slab : slabs) {
      if (aligned <= slab.size && (aligned <= slab.size - slab.used || slab.tryRewind())) {
        return slab.address != 0 || slab.tryAllocate() ? slab.cut(stream, (int) aligned) : null;
      }
    }
    return null;
  }

  synchronized void release(Table table) {
    table.slab().reserved--;
  }

  synchronized void close() {
    slabs.forEach(Slab::free);
  }

  final class Slab {
    private final int size;
    private final Map<Long, Long> eventByStream = new HashMap<>();
    private long address;
    private int used;

    /** How many tables are reserved, whose events may not be recorded yet. */
    private int reserved;

    private Slab(int size) {
      this.size = size;
    }

    private boolean tryAllocate() {
      int flags = Cu.MEMHOSTALLOC_PORTABLE | Cu.MEMHOSTALLOC_DEVICEMAP;
      try {
        address =
            context.create(
                "cuMemHostAlloc", out -> context.driver().cuMemHostAlloc(out, size, flags));
        return true;
      } catch (AcceleratorException e) {
        if (e.kind() != Kind.OUT_OF_MEMORY) {
          throw e;
        }
        return false;
      }
    }

    private Table cut(long stream, int bytes) {
      if (!eventByStream.containsKey(stream)) {
        // Streams that come and go must not pile up events.
        dropFinishedEvents();
      }
      long event =
          eventByStream.computeIfAbsent(stream, unused -> DriverEvents.createMarker(context));
      Table table = new Table(this, address + used, bytes, event);
      used += bytes;
      reserved++;
      return table;
    }

    private boolean tryRewind() {
      dropFinishedEvents();
      if (!eventByStream.isEmpty()) {
        return false;
      }
      used = 0;
      return true;
    }

    private void dropFinishedEvents() {
      for (Iterator<Long> events = eventByStream.values().iterator();
          reserved == 0 && events.hasNext(); ) {
        long event = events.next();
        if (DriverEvents.isDone(context, event)) {
          events.remove();
          DriverEvents.destroyQuietly(context, event);
        }
      }
    }

    private void free() {
      eventByStream.values().forEach(event -> DriverEvents.destroyQuietly(context, event));
      eventByStream.clear();
      long allocated = address;
      address = 0;
      if (allocated != 0) {
        context.cleanUp("cuMemFreeHost", () -> context.driver().cuMemFreeHost(allocated));
      }
    }
  }
}
