package io.accelerator.internal.copy;

import io.accelerator.internal.host.NativeMemory;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;

/**
 * A range of a file, accessed by position, so that threads can share the channel. Reads and writes
 * throw {@link UncheckedIOException}.
 *
 * @param inOrder whether one thread must do all the writes, from the first byte to the last
 */
record FileRange(FileChannel channel, long position, long size, boolean inOrder)
    implements HostData {
  static FileRange of(FileChannel channel, long position, long size) {
    if (position < 0 || size > Long.MAX_VALUE - position) {
      throw new IllegalArgumentException(
          "A file cannot have %s bytes at position %s. Check the position."
              .formatted(size, position));
    }
    return new FileRange(channel, position, size, false);
  }

  /** Throws if a read of the whole range would fail at this moment, before any byte is changed. */
  void requireReadable() throws IOException {
    channel.read(ByteBuffer.allocate(0), position);
    // A device file has bytes beyond its size of 0.
    if (size > 0 && channel.size() < position + size) {
      read(size - 1, ByteBuffer.allocate(1));
    }
  }

  /** Throws if the channel is closed, or was not opened for writing. */
  void requireWritable() throws IOException {
    channel.write(ByteBuffer.allocate(0), position);
  }

  @Override
  public void read(long offset, long dst, long length) {
    read(offset, NativeMemory.view(dst, (int) length));
  }

  /** Fills a buffer whose position is 0. */
  void read(long offset, ByteBuffer dst) {
    try {
      while (dst.hasRemaining()) {
        if (channel.read(dst, position + offset + dst.position()) < 0) {
          throw new EOFException(
              "Cannot read %s bytes at position %s: the file has %s. Check the position, or slice the buffer to read less."
                  .formatted(size, position, channel.size()));
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void write(long src, long offset, long length) {
    write(offset, NativeMemory.view(src, (int) length));
  }

  /** Writes all of a buffer whose position is 0. */
  void write(long offset, ByteBuffer src) {
    try {
      while (src.hasRemaining()) {
        channel.write(src, position + offset + src.position());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public boolean admitsHelper() {
    return !inOrder;
  }

  @Override
  public String toString() {
    return "a file";
  }
}
