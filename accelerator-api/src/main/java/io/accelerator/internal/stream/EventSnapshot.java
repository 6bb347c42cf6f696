package io.accelerator.internal.stream;

import io.accelerator.internal.stream.SnapshotStreams.Helper;
import org.jspecify.annotations.Nullable;

/**
 * A copy of an event's current recording, which recording the event again does not change. A helper
 * stream waits for the event, and a marker is recorded behind that wait.
 *
 * <p>The stream can be neither lent again nor destroyed while it waits. So its newest snapshot is
 * polled to the end even if its futures are cancelled, while an older one is dropped at once.
 */
final class EventSnapshot implements PendingCompletion.OnFinish {
  private final StreamResources resources;
  private final Helper helper;
  private long marker;
  private long position;
  private volatile @Nullable PendingCompletion completion;

  private EventSnapshot(StreamResources resources, Helper helper) {
    this.resources = resources;
    this.helper = helper;
  }

  /** Takes a snapshot. {@link SnapshotStreams} says what a source is. */
  static EventSnapshot of(StreamResources resources, long event, Object source) {
    Helper helper = resources.snapshotStreams().take(source);
    try {
      EventSnapshot snapshot = new EventSnapshot(resources, helper);
      EventSnapshot older = snapshot.queue(event);
      if (older != null) {
        older.dropIfAbandoned();
      }
      return snapshot;
    } catch (RuntimeException | Error e) {
      resources.waiter().awaitQuietly(helper.stream);
      resources.snapshotStreams().giveBack(helper);
      throw e;
    }
  }

  /** Queues the wait and the marker, and returns the snapshot before them on the stream. */
  private @Nullable EventSnapshot queue(long event) {
    helper.lock.lock();
    try {
      resources.device().calls().waitEvent(event, helper.stream);
      marker = resources.waiter().recordMarker(helper.stream);
      position = helper.order.countRecording();
      EventSnapshot older = helper.newest;
      helper.newest = this;
      return older;
    } finally {
      helper.lock.unlock();
    }
  }

  private void dropIfAbandoned() {
    PendingCompletion polled = completion;
    if (polled != null) {
      resources.poller().retireIfAbandoned(polled);
    }
  }

  PendingCompletion newCompletion() {
    PendingCompletion made =
        new PendingCompletion(resources.device(), marker, this, helper.order, position);
    completion = made;
    return made;
  }

  /** Makes a completion of the same recording poll this snapshot, unless it has finished. */
  boolean tryTakeOver(PendingCompletion pending) {
    completion = pending;
    return pending.trySwitchEvent(marker, this);
  }

  @Override
  public boolean mustBeReached() {
    return equals(helper.newest);
  }

  @Override
  public void run(boolean reached) {
    if (!reached && mustBeReached()) {
      resources.waiter().awaitQuietly(helper.stream);
    }
    resources.waiter().releaseMarker(marker);
    resources.snapshotStreams().giveBack(helper);
  }
}
