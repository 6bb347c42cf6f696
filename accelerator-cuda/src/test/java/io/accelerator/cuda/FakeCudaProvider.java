package io.accelerator.cuda;

import io.accelerator.cuda.binding.CudaDriver;
import io.accelerator.cuda.fake.FakeCuda;
import io.accelerator.fakegpu.FakeProvider;

/** The CUDA provider on a driver that a test supplies. */
public final class FakeCudaProvider extends FakeProvider {
  /** Uses a new fake that needs no prompting, and offers every probe. */
  public FakeCudaProvider() {
    this(FakeCuda.selfStarting(), true);
  }

  public FakeCudaProvider(FakeCuda fake) {
    this(fake, false);
  }

  FakeCudaProvider(CudaDriver driver) {
    this(driver, null);
  }

  private FakeCudaProvider(FakeCuda fake, boolean probed) {
    this(fake.driver(), probed ? fake : null);
  }

  private FakeCudaProvider(CudaDriver driver, FakeCuda probed) {
    super(new CudaProvider(), settings -> CudaBackend.open(driver, "a fake", settings), probed);
  }
}
