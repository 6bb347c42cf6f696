package io.accelerator.transfer.internal.ring;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.accelerator.transfer.internal.TransferLog;
import java.io.File;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.nio.file.attribute.UserPrincipal;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * The mapped file that carries one direction of a channel: a header for {@link SharedStream}, and
 * then the ring that holds the messages' bytes. The sending end creates it. An interrupt makes
 * {@link #create} and {@link #open} fail.
 */
public final class RingFile implements AutoCloseable {
  static final int HEADER_BYTES = 8192;

  private static final Set<PosixFilePermission> OWNER_ONLY =
      PosixFilePermissions.fromString("rw-------");

  private final FileMapping mapping;
  private final AtomicBoolean closed = new AtomicBoolean();

  private RingFile(FileMapping mapping) {
    this.mapping = mapping;
  }

  /** Creates and maps a file that starts with a token. The caller deletes it, even on failure. */
  public static RingFile create(Path path, int ringBytes, long token) throws IOException {
    int size = HEADER_BYTES + ringBytes;
    requireRoom(path.resolveSibling(".").toFile(), size);
    try (FileChannel file =
        FileChannel.open(
            path,
            Set.of(CREATE_NEW, READ, WRITE),
            PosixFilePermissions.asFileAttribute(OWNER_ONLY))) {
      reserve(file, size);
      FileMapping mapping = FileMapping.of(file, size);
      mapping.bytes().putLong(0, token);
      return new RingFile(mapping);
    }
  }

  /** Leaves a quarter free, since other programs crash when their shared memory cannot grow. */
  static void requireRoom(File directory, int size) throws IOException {
    if (!directory.isDirectory()) {
      throw new IOException("it is missing");
    }
    long total = directory.getTotalSpace(); // 0 if it has no limit.
    if (total > 0 && directory.getUsableSpace() - size < total / 4) {
      throw new IOException("it is too full for %s more bytes".formatted(size));
    }
  }

  /** On a full file system a write fails, whereas a store to a mapped hole is a bus error. */
  private static void reserve(FileChannel file, int size) throws IOException {
    ByteBuffer zeros = ByteBuffer.allocate(32 << 10);
    for (int left = size; left > 0; ) {
      left -= file.write(zeros.clear().limit(Math.min(left, zeros.capacity())));
    }
  }

  /** Maps the peer's file, if it is private to this user and is the one that holds the token. */
  public static RingFile open(Path path, int ringBytes, long token, UserPrincipal user)
      throws IOException {
    int size = HEADER_BYTES + ringBytes;
    if (!Files.exists(path, NOFOLLOW_LINKS)) {
      throw new IOException("the ends do not see the same files there");
    }
    // The directory is sticky, so no other user can replace a file that passes this check.
    PosixFileAttributes found =
        Files.readAttributes(path, PosixFileAttributes.class, NOFOLLOW_LINKS);
    if (!found.owner().equals(user)) {
      throw new IOException("the ends belong to different users");
    }
    if (!found.isRegularFile() || !found.permissions().equals(OWNER_ONLY) || found.size() != size) {
      throw new IOException("the peer's file has the wrong type, permissions or size");
    }
    try (FileChannel file = FileChannel.open(path, READ, WRITE, NOFOLLOW_LINKS)) {
      ByteBuffer start = ByteBuffer.allocate(Long.BYTES);
      if (file.read(start) != Long.BYTES || start.getLong(0) != token) {
        throw new IOException("the file is not the one that the peer made");
      }
      return new RingFile(FileMapping.of(file, size));
    }
  }

  ByteBuffer header() {
    return mapping.bytes().slice(0, HEADER_BYTES);
  }

  public ByteBuffer ring() {
    return mapping.bytes().slice(HEADER_BYTES, mapping.bytes().capacity() - HEADER_BYTES);
  }

  /** Unmaps the file. Call it when the ring is unpinned and nothing can access either part. */
  @Override
  public void close() {
    try {
      if (!closed.getAndSet(true)) {
        mapping.unmap().close();
      }
    } catch (Exception e) {
      TransferLog.logger().log(Level.WARNING, "Unmapping a channel's shared memory failed.", e);
    }
  }
}
