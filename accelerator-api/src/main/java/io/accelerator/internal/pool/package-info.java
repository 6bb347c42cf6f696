/**
 * Buffer pools. A pool takes <em>slabs</em> from the driver, and cuts them into <em>blocks</em>,
 * one for each buffer.
 *
 * <p>{@code PoolLedger} does the accounting and calls no driver. {@code PoolRequest} gives the
 * steps of an allocation that finds no free block, and {@code ClosedBuffers} holds blocks back
 * until the work on them has ended.
 */
@NullMarked
package io.accelerator.internal.pool;

import org.jspecify.annotations.NullMarked;
