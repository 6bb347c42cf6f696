package io.accelerator.stress.fault;

import io.accelerator.Accelerator;
import io.accelerator.fakegpu.FakeDriver;
import io.accelerator.sim.SimProvider;
import io.accelerator.spi.AcceleratorProvider;
import io.accelerator.stress.FakeDriverKind;

/** The providers that faults are injected into, each with two devices. */
enum ProviderSetup {
  SIM,
  /** The simulator, with devices that share no context. */
  SIM_SEPARATE_CONTEXTS,
  /** The simulator, with no shared context and none of the SPI's optional features. */
  SIM_MINIMAL,
  FAKE_CUDA,
  FAKE_HIP_6,
  FAKE_HIP_7;

  AuditingProvider audited(FakeDriver driver) {
    return new AuditingProvider(provider(driver), this == SIM_MINIMAL);
  }

  AcceleratorProvider provider(FakeDriver driver) {
    return driver == null ? new SimProvider() : FakeDriverKind.providerOn(driver);
  }

  /** Returns a new fake driver for one accelerator, or null if this provider needs none. */
  FakeDriver newDriver() {
    return switch (this) {
      case SIM, SIM_SEPARATE_CONTEXTS, SIM_MINIMAL -> null;
      case FAKE_CUDA -> FakeDriverKind.CUDA.create();
      case FAKE_HIP_6 -> FakeDriverKind.HIP_6.create();
      case FAKE_HIP_7 -> FakeDriverKind.HIP_7.create();
    };
  }

  /** Limits are small, so that small buffers reach the paths for large ones. */
  Accelerator.Builder builder(AcceleratorProvider provider) {
    return Accelerator.builder()
        .provider(provider)
        .set("accelerator.leaks", "fail")
        .set("accelerator.sim.shared-context", Boolean.toString(this == SIM))
        .set("accelerator.sim.fill-and-rows", Boolean.toString(this != SIM_MINIMAL))
        .set("accelerator.transfer.event-max", "2")
        .set("accelerator.transfer.eager-limit", "1k")
        .set("accelerator.transfer.chunk-size", "1k")
        .set("accelerator.transfer.cache-entries", "1")
        .set("accelerator.transfer.spin-micros", "0");
  }
}
