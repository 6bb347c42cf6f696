/** Loads a safetensors file into device memory, as named slices. Start at {@code Weights}. */
@NullMarked
package io.accelerator.examples.safetensors;

import org.jspecify.annotations.NullMarked;
