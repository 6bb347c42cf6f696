/** The shared memory between the two ends of a channel. The peer can rewrite it at any time. */
@NullMarked
package io.accelerator.transfer.internal.ring;

import org.jspecify.annotations.NullMarked;
