/** The layouts of messages, and the host and device memory that a channel packs them into. */
@NullMarked
package io.accelerator.transfer.internal.staging;

import org.jspecify.annotations.NullMarked;
