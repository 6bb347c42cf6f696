/** One class for each facet of the SPI, and their helpers. */
@NullMarked
package io.accelerator.hip.device;

import org.jspecify.annotations.NullMarked;
