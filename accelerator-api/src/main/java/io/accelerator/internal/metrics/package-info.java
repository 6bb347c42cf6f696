/** What an operator can see: each device's counters, and the Flight Recorder's events. */
@NullMarked
package io.accelerator.internal.metrics;

import org.jspecify.annotations.NullMarked;
