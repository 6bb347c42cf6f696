package io.accelerator.hip;

import io.accelerator.fakegpu.FakeProvider;
import io.accelerator.hip.binding.HipDriver;
import io.accelerator.hip.fake.FakeHip;
import io.accelerator.hip.fake.HipRelease;

/** The HIP provider on a runtime that a test supplies. */
public final class FakeHipProvider extends FakeProvider {
  /** Uses a new fake that needs no prompting, and offers every probe that it can. */
  public FakeHipProvider(HipRelease release) {
    this(FakeHip.selfStarting(release), true);
  }

  public FakeHipProvider(FakeHip fake) {
    this(fake, false);
  }

  FakeHipProvider(HipDriver driver) {
    this(driver, null);
  }

  private FakeHipProvider(FakeHip fake, boolean probed) {
    this(fake.driver(), probed ? fake : null);
  }

  private FakeHipProvider(HipDriver driver, FakeHip probed) {
    super(new HipProvider(), settings -> HipBackend.open(driver, "a fake", settings), probed);
  }
}
