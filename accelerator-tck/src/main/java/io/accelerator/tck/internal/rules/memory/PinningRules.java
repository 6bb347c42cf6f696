package io.accelerator.tck.internal.rules.memory;

import static io.accelerator.model.MemoryKind.DEVICE;
import static io.accelerator.tck.internal.harness.DeviceResources.PAGE;
import static io.accelerator.tck.internal.harness.Expect.expectEqual;
import static io.accelerator.tck.internal.harness.Need.FOREIGN_ADDRESSES;
import static io.accelerator.tck.internal.harness.Need.PINNING;
import static io.accelerator.tck.internal.harness.Need.PROBES;
import static io.accelerator.tck.internal.harness.Rule.needs;
import static io.accelerator.tck.internal.harness.Rule.rule;

import io.accelerator.model.AddressInfo;
import io.accelerator.spi.Probes.Placement;
import io.accelerator.tck.internal.harness.Declined;
import io.accelerator.tck.internal.harness.Need;
import io.accelerator.tck.internal.harness.PreparedCopy;
import io.accelerator.tck.internal.harness.Rule;
import io.accelerator.tck.internal.harness.RuleContext;
import io.accelerator.tck.internal.harness.TestRegion;
import java.util.List;

/** Pinning host memory that already exists. Only whole pages have to be accepted. */
public final class PinningRules {
  private PinningRules() {}

  public static List<Rule> all() {
    return List.of(
        rule(
            "PIN-1",
            "Pages that were pinned are PINNED, from the first byte to the last and no further.",
            needs(PINNING),
            on -> {
              TestRegion pinned = on.pin(on.allocatePages(3).slice(0, 2L * PAGE), false);
              on.expectClassified(pinned);
              AddressRules.expectHost(on, "the byte after", pinned.end());
            }),
        rule(
            "PIN-2",
            "Pages that were unpinned are HOST, and can be pinned again.",
            needs(PINNING),
            on -> {
              TestRegion pages = on.allocatePages(1);
              AddressRules.expectHostOnceReleased(on, on.pin(pages, false));
              AddressRules.expectHostOnceReleased(on, on.pin(pages, false));
            }),
        rule(
            "PIN-3",
            "Pinning and unpinning leave the bytes alone.",
            needs(PINNING),
            on -> {
              TestRegion pages = on.write(on.allocatePages(1), 1);
              TestRegion pinned = on.pin(pages, false);
              on.expectPattern("pinned pages", pinned, 1);
              on.release(pinned);
              on.expectPattern("unpinned pages", pages, 1);
            }),
        rule(
            "PIN-4",
            "Any part of a pinned range can be copied to and from.",
            needs(PINNING),
            on ->
                PreparedCopy.expectBothWays(
                    on,
                    on.pin(on.allocatePages(1), false).slice(3, RuleContext.SIZE),
                    on.allocate(DEVICE))),
        rule(
            "PIN-5",
            "Pages that are pinned as read-only are PINNED, and can be copied from.",
            needs(PINNING),
            on -> {
              TestRegion pinned = on.pin(on.write(on.allocatePages(1), PreparedCopy.NEW), true);
              on.expectClassified(pinned);
              new PreparedCopy(on, pinned, on.write(on.allocate(DEVICE, PAGE), PreparedCopy.OLD))
                  .complete(on.newStream());
            }),
        rule(
            "PIN-6",
            "Adjacent ranges are pinned and unpinned independently.",
            needs(PINNING),
            on -> {
              TestRegion pages = on.allocatePages(2);
              TestRegion first = on.pin(pages.slice(0, PAGE), false);
              TestRegion second = on.pin(pages.slice(PAGE, PAGE), false);
              AddressRules.expectHostOnceReleased(on, first);
              on.expectClassified(second);
            }),
        rule(
            "PIN-7",
            "Two unaligned ranges of one page are declined, or pinned and unpinned independently.",
            needs(PINNING),
            on -> {
              TestRegion page = on.allocatePages(1);
              TestRegion first = on.tryPin(page.slice(100, 80), false);
              TestRegion second = on.tryPin(page.slice(180, 20), false);
              if (!first.info().equals(AddressInfo.HOST)) {
                on.expectClassified(first);
                on.release(first);
              }
              if (!second.info().equals(AddressInfo.HOST)) {
                on.expectClassified(second);
              }
              PreparedCopy.expectBothWays(on, second, on.allocate(DEVICE, second.size()));
              if (first.info() == AddressInfo.HOST && second.info() == AddressInfo.HOST) {
                throw new Declined("hostRegister for part of a page");
              }
            }),
        rule(
            "PIN-8",
            "Memory that other code has pinned is declined, and stays as it was.",
            needs(PINNING, PROBES, Need.foreign(Placement.PINNED)),
            on -> {
              TestRegion theirs = on.foreign(Placement.PINNED);
              AddressInfo before = on.backend().checkAddr(theirs.address());
              expectEqual(
                  "hostRegister",
                  false,
                  on.pinning().hostRegister(theirs.address(), theirs.size(), false));
              on.expectClassified(theirs.as(before));
              PreparedCopy.expectBothWays(
                  on, theirs.as(before).slice(0, RuleContext.SIZE), on.allocate(DEVICE));
            }),
        rule(
            "PIN-9",
            "A copy may span ranges that were pinned one by one.",
            needs(PINNING),
            on -> {
              TestRegion pages = on.allocatePages(2);
              on.pin(pages.slice(0, PAGE), false);
              on.pin(pages.slice(PAGE, PAGE), false);
              PreparedCopy.expectBothWays(
                  on,
                  pages.as(AddressInfo.PINNED).slice(PAGE - 500, RuleContext.SIZE),
                  on.allocate(DEVICE));
            }),
        rule(
                "PIN-10",
                "A range of which other code has pinned any one page is declined, and its other"
                    + " pages stay as they were.",
                needs(PINNING, FOREIGN_ADDRESSES),
                on -> {
                  TestRegion pages = on.allocatePages(3);
                  for (long offset = 0; offset < pages.size(); offset += PAGE) {
                    TestRegion page = pages.slice(offset, PAGE);
                    on.withAnotherBackend(
                        other -> expectDeclined(on, pages, other.pin(page, false)));
                  }
                  on.expectClassified(on.pin(pages, false));
                })
            .since("0.2"));
  }

  private static void expectDeclined(RuleContext on, TestRegion pages, TestRegion theirs) {
    expectEqual("the memory after hostRegister", pages, on.tryPin(pages, false));
    for (long offset = 0; offset < pages.size(); offset += PAGE) {
      TestRegion page = pages.slice(offset, PAGE);
      on.expectClassified(page.overlaps(theirs) ? theirs : page);
    }
  }
}
