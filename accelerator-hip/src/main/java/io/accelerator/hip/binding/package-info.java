/** {@code hip_runtime_api.h} in Java: the functions, constants and status codes. */
@NullMarked
package io.accelerator.hip.binding;

import org.jspecify.annotations.NullMarked;
