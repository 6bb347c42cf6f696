/**
 * Hazard detection: finds accesses to the same bytes that nothing orders.
 *
 * <p>Each stream has a vector clock, a {@code Timeline}. All threads together are one host, since
 * their synchronization cannot be seen from here: work that any of them has waited for is ordered
 * before everything later, and is forgotten. Only order that every driver promises counts, so the
 * time at which work really runs makes no difference.
 *
 * <p>The monitor of the one {@code HazardDetector} guards all state in this package.
 */
@NullMarked
package io.accelerator.sim.internal.hazard;

import org.jspecify.annotations.NullMarked;
