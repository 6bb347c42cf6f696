/**
 * A service that keeps more sessions than fit on its device. Start at {@code Service}; {@code
 * ServiceUnderLoad} runs it.
 */
@NullMarked
package io.accelerator.examples.service;

import org.jspecify.annotations.NullMarked;
