package io.accelerator.stress;

import io.accelerator.cuda.FakeCudaProvider;
import io.accelerator.cuda.fake.FakeCuda;
import io.accelerator.fakegpu.FakeDriver;
import io.accelerator.hip.FakeHipProvider;
import io.accelerator.hip.fake.FakeHip;
import io.accelerator.hip.fake.HipRelease;
import io.accelerator.spi.AcceleratorProvider;

/** The fake drivers. Each does no work until it is asked for it, so a missing wait shows. */
public enum FakeDriverKind {
  CUDA,
  HIP_6,
  HIP_7;

  /** Returns a new fake, which stands for a process. */
  public FakeDriver create() {
    return this == CUDA ? new FakeCuda() : new FakeHip(HipRelease.valueOf(name()));
  }

  /** Returns one that also runs work that nobody waits for, if only after a while. */
  public FakeDriver selfStarting() {
    return this == CUDA
        ? FakeCuda.selfStarting()
        : FakeHip.selfStarting(HipRelease.valueOf(name()));
  }

  /** Returns the real provider on a fake. */
  public static AcceleratorProvider providerOn(FakeDriver driver) {
    return driver instanceof FakeCuda cuda
        ? new FakeCudaProvider(cuda)
        : new FakeHipProvider((FakeHip) driver);
  }
}
