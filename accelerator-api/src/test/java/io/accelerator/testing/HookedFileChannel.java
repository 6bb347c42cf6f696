package io.accelerator.testing;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.WritableByteChannel;

/**
 * A file that runs a hook before each positional read or write, and then moves only some of the
 * bytes asked for. It refuses whatever would move its position.
 */
public final class HookedFileChannel extends FileChannel {
  private static final int MOST_BYTES = 100_003;

  /** Runs on the thread that is about to read or write. */
  public interface Hook {
    void before(long position) throws IOException;
  }

  private final FileChannel file;
  private final Hook hook;

  public HookedFileChannel(FileChannel file, Hook hook) {
    this.file = file;
    this.hook = hook;
  }

  private ByteBuffer partOf(ByteBuffer bytes, long position) throws IOException {
    if (bytes.hasRemaining()) {
      hook.before(position);
    }
    return bytes.slice(bytes.position(), Math.min(bytes.remaining(), MOST_BYTES));
  }

  private static int advance(ByteBuffer bytes, int count) {
    bytes.position(bytes.position() + Math.max(count, 0));
    return count;
  }

  @Override
  public long size() throws IOException {
    return file.size();
  }

  @Override
  protected void implCloseChannel() throws IOException {
    file.close();
  }

  @Override
  public int read(ByteBuffer dst, long position) throws IOException {
    return advance(dst, file.read(partOf(dst, position), position));
  }

  @Override
  public int read(ByteBuffer dst) {
    throw new UnsupportedOperationException();
  }

  @Override
  public long read(ByteBuffer[] dsts, int offset, int length) {
    throw new UnsupportedOperationException();
  }

  @Override
  public int write(ByteBuffer src, long position) throws IOException {
    return advance(src, file.write(partOf(src, position), position));
  }

  @Override
  public int write(ByteBuffer src) {
    throw new UnsupportedOperationException();
  }

  @Override
  public long write(ByteBuffer[] srcs, int offset, int length) {
    throw new UnsupportedOperationException();
  }

  @Override
  public long position() throws IOException {
    return file.position();
  }

  @Override
  public FileChannel position(long position) {
    throw new UnsupportedOperationException();
  }

  @Override
  public FileChannel truncate(long size) {
    throw new UnsupportedOperationException();
  }

  @Override
  public void force(boolean metaData) {
    throw new UnsupportedOperationException();
  }

  @Override
  public long transferTo(long position, long count, WritableByteChannel target) {
    throw new UnsupportedOperationException();
  }

  @Override
  public long transferFrom(ReadableByteChannel src, long position, long count) {
    throw new UnsupportedOperationException();
  }

  @Override
  public MappedByteBuffer map(MapMode mode, long position, long size) {
    throw new UnsupportedOperationException();
  }

  @Override
  public FileLock lock(long position, long size, boolean shared) {
    throw new UnsupportedOperationException();
  }

  @Override
  public FileLock tryLock(long position, long size, boolean shared) {
    throw new UnsupportedOperationException();
  }
}
