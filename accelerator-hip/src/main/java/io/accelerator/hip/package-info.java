/** The experimental provider for AMD GPUs, with its settings, backend and devices. */
@NullMarked
package io.accelerator.hip;

import org.jspecify.annotations.NullMarked;
