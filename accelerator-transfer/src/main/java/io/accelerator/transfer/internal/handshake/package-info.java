/** How the two ends of a channel agree on limits and paths, and set up their shared memory. */
@NullMarked
package io.accelerator.transfer.internal.handshake;

import org.jspecify.annotations.NullMarked;
