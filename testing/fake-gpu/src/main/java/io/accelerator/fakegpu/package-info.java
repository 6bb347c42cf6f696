/** The core of a fake driver: its calls, its queued work and its memory. */
@NullMarked
package io.accelerator.fakegpu;

import org.jspecify.annotations.NullMarked;
