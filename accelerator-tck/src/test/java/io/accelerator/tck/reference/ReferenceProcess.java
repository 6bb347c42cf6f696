package io.accelerator.tck.reference;

import static io.accelerator.model.AcceleratorException.Kind.INVALID;
import static io.accelerator.model.AcceleratorException.Kind.OUT_OF_MEMORY;
import static io.accelerator.model.MemoryKind.PINNED;

import io.accelerator.model.AcceleratorException;
import io.accelerator.model.AddressInfo;
import io.accelerator.model.Allocation;
import io.accelerator.spi.HostMemory;
import io.accelerator.spi.Probes.Placement;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;

/**
 * One simulated process: its address space and its threads' current devices. Device addresses are
 * invalid for the CPU, and are reused.
 */
public final class ReferenceProcess {
  /** An allocation, a pinned range or a mapping. Host memory has no bytes of its own here. */
  public static final class Block {
    public final Allocation range;
    public final AddressInfo info;
    public volatile SparseBytes bytes;

    /** How another library allocated this, or null. */
    public volatile Placement placement;

    public volatile boolean freed;

    /** What this maps from another process, or null. */
    public volatile Block origin;

    private Block(Allocation range, AddressInfo info, SparseBytes bytes) {
      this.range = range;
      this.info = info;
      this.bytes = bytes;
    }

    public long base() {
      return range.base();
    }

    public long end() {
      return range.base() + range.size();
    }
  }

  public static final long MEMORY = 8L << 30;
  private static final long FIRST_DEVICE_ADDRESS = 1L << 58;
  private static final int ALIGNMENT = 512;
  private static final int CROWD = 100;

  public final ReferenceMachine machine;
  public final NavigableMap<Long, Block> blocks = new ConcurrentSkipListMap<>();

  @SuppressWarnings("ThreadLocalUsage") // Each imagined process binds threads on its own.
  public final ThreadLocal<OptionalInt> current = ThreadLocal.withInitial(OptionalInt::empty);

  /** State that a mutant keeps between calls in this process. */
  public final Map<Object, Object> mutantState = new ConcurrentHashMap<>();

  public ReferenceProcess(ReferenceMachine machine) {
    this.machine = machine;
  }

  public Optional<Block> blockAt(long address) {
    return Optional.ofNullable(blocks.floorEntry(address))
        .map(Map.Entry::getValue)
        .filter(block -> address < block.end());
  }

  synchronized Block allocate(int device, AddressInfo info, long size) {
    if (size <= 0) {
      throw new AcceleratorException(INVALID, "A size must be above 0.");
    }
    if (size > MEMORY) {
      throw new AcceleratorException(OUT_OF_MEMORY, "The device has no " + size + " bytes.");
    }
    if (info.kind() == PINNED) {
      return register(HostMemory.allocate(size), size, info, null);
    }
    long base = FIRST_DEVICE_ADDRESS + ((long) device << 40);
    // Among many blocks, looking for the first hole would take quadratic time.
    base = blocks.size() > CROWD ? Math.max(base, blocks.lowerKey(base + (1L << 40))) : base;
    for (Block next : blocks.tailMap(base).values()) {
      if (next.base() >= base + size) {
        break;
      }
      base = (next.end() + ALIGNMENT - 1) & -ALIGNMENT;
    }
    return register(base, size, info, new SparseBytes(size));
  }

  Block register(long base, long size, AddressInfo info, SparseBytes bytes) {
    Block block = new Block(Allocation.of(base, size, machine.newId()), info, bytes);
    blocks.put(base, block);
    return block;
  }

  public Block remove(long base) {
    Block block = Objects.requireNonNull(blocks.remove(base), "a live allocation");
    block.freed = true;
    return block;
  }

  public void free(long base) {
    if (remove(base).bytes == null) {
      HostMemory.free(base);
    }
  }

  public void move(long src, long dst, long size) {
    for (long done = 0; done < size; ) {
      int length = Math.min(pieceAt(src + done, size - done), pieceAt(dst + done, size - done));
      Byte uniform = uniformAt(src + done);
      if (uniform == null || !uniform.equals(uniformAt(dst + done))) {
        writePiece(dst + done, readPiece(src + done, length));
      }
      done += length;
    }
  }

  /** Moves the last piece first, since the SPI allows any order. */
  public void movePieces(long src, long dst, long[] pieces, int count) {
    for (int i = 3 * (count - 1); i >= 0; i -= 3) {
      move(src + pieces[i], dst + pieces[i + 1], pieces[i + 2]);
    }
  }

  void fill(long dst, long size, byte value) {
    byte[] page = SparseBytes.page(value);
    for (long done = 0; done < size; ) {
      int length = pieceAt(dst + done, size - done);
      writePiece(dst + done, length == page.length ? page : Arrays.copyOf(page, length));
      done += length;
    }
  }

  public byte[] read(long address, long size) {
    ByteBuffer all = ByteBuffer.allocateDirect(Math.toIntExact(size));
    move(address, HostMemory.addressOf(all), size);
    byte[] bytes = new byte[all.capacity()];
    all.get(bytes);
    return bytes;
  }

  public void write(long address, byte[] bytes) {
    for (int done = 0; done < bytes.length; ) {
      int length = pieceAt(address + done, bytes.length - done);
      writePiece(address + done, Arrays.copyOfRange(bytes, done, done + length));
      done += length;
    }
  }

  public static boolean isOnDevice(long address) {
    return address >= FIRST_DEVICE_ADDRESS;
  }

  /** Returns how many of the bytes that are left lie in one page of one block. */
  private int pieceAt(long address, long left) {
    if (!isOnDevice(address)) {
      return (int) Math.min(left, SparseBytes.PAGE);
    }
    Block block = mapped(address);
    long inPage = SparseBytes.PAGE - (address - block.base()) % SparseBytes.PAGE;
    return (int) Math.min(Math.min(left, inPage), block.end() - address);
  }

  private Byte uniformAt(long address) {
    if (!isOnDevice(address)) {
      return null;
    }
    Block block = mapped(address);
    return block.bytes.uniformAt(address - block.base());
  }

  private byte[] readPiece(long address, int size) {
    if (isOnDevice(address)) {
      Block block = mapped(address);
      return block.bytes.read(address - block.base(), size);
    }
    byte[] bytes = new byte[size];
    HostMemory.asByteBuffer(address, size).get(bytes);
    return bytes;
  }

  private void writePiece(long address, byte[] bytes) {
    if (isOnDevice(address)) {
      Block block = mapped(address);
      block.bytes.write(address - block.base(), bytes);
    } else {
      HostMemory.asByteBuffer(address, bytes.length).put(bytes);
    }
  }

  private Block mapped(long address) {
    return blockAt(address)
        .orElseThrow(
            () -> new AcceleratorException(INVALID, "The device touched unmapped memory."));
  }
}
