package io.accelerator.transfer.internal.handshake;

import io.accelerator.transfer.internal.PeerText;
import io.accelerator.transfer.internal.TransferLog;
import io.accelerator.transfer.internal.TransferThreads;
import io.accelerator.transfer.internal.ring.RingFile;
import io.accelerator.transfer.internal.ring.SharedRings;
import io.accelerator.transfer.internal.wire.Connection;
import io.accelerator.transfer.internal.wire.Frame;
import io.accelerator.transfer.internal.wire.FrameDecoder;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * The second part of the handshake, between ends that both want shared memory. Both do the same:
 *
 * <ol>
 *   <li>Create a file for the outgoing direction, and tell the peer the token in it.
 *   <li>Map the peer's file, and tell the peer so.
 *   <li>Delete both files, whatever happened, so that a peer that was killed leaves none.
 * </ol>
 *
 * <p>The files' names hold the random numbers of both greetings, so the peer cannot choose one.
 */
final class RingSetup implements FrameDecoder.Handler {
  private static final String ANY_NAME = "accelerator-%1$s-%1$s".formatted("[0-9a-f]".repeat(16));

  /** A set-up that takes longer may lose its file, and then falls back to the connection. */
  private static final Duration ABANDONED_AFTER = Duration.ofMinutes(10);

  private static final Set<Path> SWEPT = ConcurrentHashMap.newKeySet();

  private final LocalPaths agreed;
  private final int ringBytes;
  private final Connection control;
  private final Path directory;
  private final Path ourPath;
  private final Path theirPath;
  private final boolean oursIsFirst;
  private @Nullable RingFile outgoing;
  private @Nullable RingFile incoming;
  private long theirToken;
  private String theirFailure = "";

  RingSetup(NegotiatedConfig config, Path directory, long ourNonce, long theirNonce) {
    agreed = config.paths();
    ringBytes = LocalPaths.ringBytes(config.eagerLimit(), config.chunkSize());
    control = config.connections().get(0);
    this.directory = directory;
    ourPath = directory.resolve("accelerator-%016x-%016x".formatted(ourNonce, theirNonce));
    theirPath = directory.resolve("accelerator-%016x-%016x".formatted(theirNonce, ourNonce));
    oursIsFirst = Long.compareUnsigned(ourNonce, theirNonce) < 0;
  }

  /** Runs the steps on one of the module's threads, which may block on a connection and a file. */
  CompletableFuture<LocalPaths> start() {
    AtomicReference<LocalPaths> result = new AtomicReference<>(agreed);
    return TransferThreads.start(() -> result.set(run())).thenApply(unused -> result.get());
  }

  private LocalPaths run() throws IOException {
    if (SWEPT.add(directory)) {
      deleteAbandonedFiles();
    }
    SharedRings rings = null;
    try {
      long token = UUID.randomUUID().getLeastSignificantBits() & Long.MAX_VALUE;
      String whyNot = exchange(token, tryCreate(token));
      if (whyNot.isEmpty()) {
        whyNot = exchange(0, tryOpen());
      }
      if (whyNot.isEmpty() && outgoing != null && incoming != null) {
        rings = new SharedRings(outgoing, incoming);
        control.moveTo(rings.stream());
      }
      return new LocalPaths(rings, whyNot, agreed.stagingBytes(), agreed.whyNoStaging());
    } finally {
      deleteFiles();
      if (rings == null) {
        unmap(outgoing);
        unmap(incoming);
      }
    }
  }

  private String tryCreate(long token) {
    try {
      outgoing = RingFile.create(ourPath, ringBytes, token);
      return "";
    } catch (IOException | UnsupportedOperationException | SecurityException e) {
      return describe(e);
    }
  }

  private String tryOpen() {
    try {
      incoming = RingFile.open(theirPath, ringBytes, theirToken, Files.getOwner(ourPath));
      return "";
    } catch (IOException e) {
      return describe(e);
    }
  }

  private String describe(Exception failure) {
    Object detail = failure instanceof FileSystemException ? failure : failure.getMessage();
    return PeerText.printable("%s cannot be used (%s)".formatted(directory, detail));
  }

  /** Swaps the results of a step, and returns a failure of either end, or "" if there was none. */
  private String exchange(long token, String ourFailure) throws IOException {
    control.write(Frame.control(Frame.Type.SHARE, 0, token, PeerText.encode(ourFailure)));
    FrameDecoder decoder = new FrameDecoder(control::read, this, Frame.VERSION);
    while (!decoder.advance()) {
      control.awaitReadable();
    }
    boolean useOurs = theirFailure.isEmpty() || (oursIsFirst && !ourFailure.isEmpty());
    return useOurs ? ourFailure : theirFailure;
  }

  @Override
  public ByteBuffer payloadBuffer(Frame frame) throws ProtocolException {
    throw frame.unexpected();
  }

  @Override
  public void accept(Frame frame, ByteBuffer body) throws ProtocolException {
    if (frame.type() != Frame.Type.SHARE) {
      throw frame.unexpected();
    }
    theirToken = frame.value();
    theirFailure = PeerText.decode(body);
  }

  void deleteFiles() {
    delete(ourPath);
    delete(theirPath);
  }

  /** Files stay behind only if both ends were killed during the set-up. */
  private void deleteAbandonedFiles() {
    Instant limit = Instant.now().minus(ABANDONED_AFTER);
    try (DirectoryStream<Path> files = Files.newDirectoryStream(directory, ANY_NAME)) {
      for (Path file : files) {
        if (Files.getLastModifiedTime(file, LinkOption.NOFOLLOW_LINKS)
            .toInstant()
            .isBefore(limit)) {
          delete(file);
        }
      }
    } catch (IOException | DirectoryIteratorException | SecurityException e) {
      TransferLog.logger().log(System.Logger.Level.DEBUG, "Listing " + directory, e);
    }
  }

  private static void delete(Path path) {
    try {
      Files.deleteIfExists(path);
    } catch (IOException | SecurityException e) { // Another user's peer deletes its own file.
      TransferLog.logger().log(System.Logger.Level.DEBUG, "Deleting " + path, e);
    }
  }

  private static void unmap(@Nullable RingFile file) {
    if (file != null) {
      file.close();
    }
  }
}
