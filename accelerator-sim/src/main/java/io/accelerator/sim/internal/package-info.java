/**
 * What every part of the simulator uses: its settings, errors, thread pools and each device's
 * state.
 *
 * <p>The packages below this one form layers, each of which uses only the earlier ones: {@code
 * hazard} and {@code memory}, {@code ipc}, {@code queue}, {@code device}.
 */
@NullMarked
package io.accelerator.sim.internal;

import org.jspecify.annotations.NullMarked;
