package io.accelerator.stress;

import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;

/** Makes files for copies. */
public final class TempFiles {
  private TempFiles() {}

  /** Opens an empty file, which is gone once it is closed. */
  public static FileChannel open() throws IOException {
    return FileChannel.open(Files.createTempFile("stress", null), READ, WRITE, DELETE_ON_CLOSE);
  }
}
