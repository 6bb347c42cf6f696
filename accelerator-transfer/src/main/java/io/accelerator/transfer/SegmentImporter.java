package io.accelerator.transfer;

import io.accelerator.Accelerator;
import io.accelerator.DeviceBuffer;
import io.accelerator.DeviceStream;
import io.accelerator.model.AcceleratorException;
import io.accelerator.transfer.internal.segment.MappingCache;
import io.accelerator.transfer.internal.segment.SegmentMapper;
import java.util.Objects;

/**
 * Opens other processes' segments as buffers, to read or write.
 *
 * <p>Mapping an allocation is slow, so it stays mapped for the next descriptor that names it. A
 * mapping keeps its memory in use even after its exporter has freed it, so the least recently used
 * ones are closed to stay within {@code accelerator.transfer.cache-entries} and {@code
 * accelerator.transfer.cache-bytes}. A mapping that an open buffer uses is never closed, and only
 * such mappings can take the cache past its limit in bytes.
 */
public final class SegmentImporter implements AutoCloseable {
  private final SegmentMapper mapper;

  private SegmentImporter(Accelerator accelerator) {
    mapper = new SegmentMapper(accelerator);
  }

  /** Creates an importer with an empty cache, without touching the driver. */
  public static SegmentImporter create(Accelerator accelerator) {
    return new SegmentImporter(accelerator);
  }

  /**
   * Opens exactly a descriptor's range, on the device with its UUID, after waiting for the
   * descriptor's event if it has one. Close the buffer when done. <b>The library cannot tell when
   * another process frees its memory:</b> the exporter must keep it until the buffer is closed. A
   * segment of this same accelerator gives a view, and maps nothing.
   *
   * <p>If this process does not see that device, the memory is mapped on the default device where
   * the driver allows it. Closing the importer or its accelerator ends the wait for the event.
   *
   * @throws IllegalArgumentException if the descriptor names more than the allocation has, or its
   *     handle has the wrong length for this provider
   * @throws IllegalStateException if the importer or its accelerator is closed
   * @throws AcceleratorException {@code UNAVAILABLE} if this process lacks that provider, or cannot
   *     reach that device; {@code INVALID} if the handle is garbled or stale; or {@code BUSY} if
   *     open buffers use every entry of the cache, or a stale mapping that must be closed first
   */
  public DeviceBuffer open(SegmentDescriptor descriptor) {
    return mapper.open(descriptor.fields());
  }

  /**
   * Like {@link #open(SegmentDescriptor)}, but makes a stream wait for the descriptor's event
   * instead of blocking the caller. Use the buffer on that stream, or in work ordered after it.
   * Nothing can take that wait back, so closing the stream or the accelerator waits for the
   * exporter.
   */
  public DeviceBuffer open(SegmentDescriptor descriptor, DeviceStream stream) {
    return mapper.open(descriptor.fields(), Objects.requireNonNull(stream, "stream"));
  }

  /**
   * Closes the mappings that no open buffer uses, which releases memory that its exporters have
   * freed.
   */
  public void trim() {
    mapper.trim();
  }

  /** Returns the cache's counters as they are now. It works on a closed importer too. */
  public Statistics statistics() {
    return new Statistics(mapper.counts());
  }

  /** Refuses further opens, and closes each mapping: now, or with the last buffer that uses it. */
  @Override
  public void close() {
    mapper.close();
  }

  /** The counters of an importer's or a channel's cache at one moment. Immutable. */
  public static final class Statistics {
    private final MappingCache.Counts counts;

    Statistics(MappingCache.Counts counts) {
      this.counts = counts;
    }

    /** Returns how many descriptors found their allocation mapped. */
    public long hits() {
      return counts.hits();
    }

    /** Returns how many mappings were opened: one for each miss. */
    public long opens() {
      return counts.misses();
    }

    /** Returns how many mappings were closed, for any reason. */
    public long closes() {
      return counts.closes();
    }

    /** Returns how many mappings were dropped because their exporter had reused their addresses. */
    public long stale() {
      return counts.stale();
    }

    /** Returns how many allocations are mapped. */
    public int entries() {
      return counts.entries();
    }

    /** Returns the size of those allocations in bytes. */
    public long bytes() {
      return counts.bytes();
    }

    @Override
    public String toString() {
      return "%s mappings of %s bytes; %s hits, %s opens, %s closes, %s stale"
          .formatted(entries(), bytes(), hits(), opens(), closes(), stale());
    }
  }
}
