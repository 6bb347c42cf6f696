package io.accelerator.transfer;

import io.accelerator.transfer.internal.channel.Delivery;

/**
 * How one message of a {@link BufferChannel} was transferred. Immutable, and equal in content at
 * both ends.
 */
public final class TransferResult {
  /** How the two ends hand a message over. More may be added. */
  public enum Protocol {
    /** Whole, without waiting for the receiver. */
    EAGER,
    /** Copied by the receiver straight from the sender's device memory. */
    IPC,
    /** In pieces through the channel's own memory, once the receiver was ready. */
    STAGED
  }

  /** What carries a message's bytes. More may be added. */
  public enum Path {
    /** The channel's connections. */
    CONNECTION,
    /** A ring in host memory that both processes have mapped. */
    SHARED_MEMORY,
    /** The sender's device memory, which the receiver has mapped. */
    DEVICE
  }

  private final long size;
  private final Protocol protocol;
  private final Path path;
  private final String reason;

  private TransferResult(long size, Protocol protocol, Path path, String reason) {
    this.path = path;
    this.size = size;
    this.protocol = protocol;
    this.reason = reason;
  }

  static TransferResult of(Delivery delivery) {
    Protocol protocol =
        switch (delivery.protocol()) {
          case EAGER -> Protocol.EAGER;
          case IPC -> Protocol.IPC;
          case STAGED -> Protocol.STAGED;
        };
    Path path =
        switch (delivery.path()) {
          case CONNECTION -> Path.CONNECTION;
          case SHARED_MEMORY -> Path.SHARED_MEMORY;
          case DEVICE -> Path.DEVICE;
        };
    return new TransferResult(delivery.size(), protocol, path, delivery.reason());
  }

  /** Returns the message's size in bytes, which may be less than its destination's. */
  public long size() {
    return size;
  }

  /** Returns the protocol that carried the message. */
  public Protocol protocol() {
    return protocol;
  }

  /** Returns what carried the message's bytes. */
  public Path path() {
    return path;
  }

  /**
   * Returns why that protocol and path were used, such as "POOL memory has no IPC handle", and what
   * ruled a faster path out. The text is for people to read.
   */
  public String reason() {
    return reason;
  }

  @Override
  public String toString() {
    return size + " bytes by " + protocol + " through " + path + ": " + reason;
  }
}
