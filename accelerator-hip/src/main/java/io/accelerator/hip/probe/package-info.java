/** What the conformance kit needs in order to test the provider. */
@NullMarked
package io.accelerator.hip.probe;

import org.jspecify.annotations.NullMarked;
