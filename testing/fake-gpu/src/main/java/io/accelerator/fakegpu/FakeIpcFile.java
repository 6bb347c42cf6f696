package io.accelerator.fakegpu;

import io.accelerator.spi.HostMemory;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Memory that processes share: a mapped temporary file, which a 64-byte token names. */
public final class FakeIpcFile {
  public static final char MEMORY = 'M';

  public final byte[] token;
  public final ByteBuffer bytes;

  /** The token of freed memory that was in the same place, or null. */
  private byte @Nullable [] staleToken;

  private FakeIpcFile(byte[] token, ByteBuffer bytes) {
    this.token = token;
    this.bytes = bytes;
  }

  /** {@code type} tells memory from events. The second half of the token is zero. */
  public static FakeIpcFile create(char type, int gpuSerial, long size) {
    UUID unique = UUID.randomUUID();
    ByteBuffer token = ByteBuffer.allocate(64).putChar(type).putInt(4, gpuSerial);
    token.putLong(8, ProcessHandle.current().pid()).putLong(16, unique.getMostSignificantBits());
    token.putLong(24, unique.getLeastSignificantBits());
    path(token.array()).toFile().deleteOnExit();
    return map(token.array(), size, StandardOpenOption.CREATE_NEW);
  }

  public static FakeIpcFile open(char type, byte[] token) {
    ByteBuffer fields = ByteBuffer.wrap(token);
    FakeDriverError.unlessValid(fields.getChar(0) == type);
    FakeDriverError.unless(
        ProcessHandle.of(fields.getLong(8)).isPresent(), FakeDriverError.INVALID_HANDLE);
    return map(token.clone(), 0, StandardOpenOption.READ);
  }

  private static FakeIpcFile map(byte[] token, long newSize, OpenOption how) {
    // An interrupt would close the channel, and the real driver ignores interrupts.
    boolean interrupted = Thread.interrupted();
    try (FileChannel file =
        FileChannel.open(path(token), how, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
      long size = Math.max(newSize, file.size());
      return new FakeIpcFile(token, file.map(FileChannel.MapMode.READ_WRITE, 0, size));
    } catch (NoSuchFileException e) {
      throw new FakeDriverError(FakeDriverError.INVALID_VALUE);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private static Path path(byte[] token) {
    return Path.of(
        System.getProperty("java.io.tmpdir"), "fake-gpu-" + HexFormat.of().formatHex(token));
  }

  /** Lets the token of freed memory open this file too. */
  void inherit(byte[] stale) {
    try {
      Files.createLink(path(stale), path(token)).toFile().deleteOnExit();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    staleToken = stale;
  }

  public boolean isOpenedBy(byte[] candidate) {
    return Arrays.equals(candidate, token) || Arrays.equals(candidate, staleToken);
  }

  public int gpuSerial() {
    return ByteBuffer.wrap(token).getInt(4);
  }

  public long address() {
    return HostMemory.addressOf(bytes);
  }

  public void delete() {
    try {
      Files.deleteIfExists(path(token));
      if (staleToken != null) {
        Files.deleteIfExists(path(staleToken));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
