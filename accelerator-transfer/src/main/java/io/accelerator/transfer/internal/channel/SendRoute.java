package io.accelerator.transfer.internal.channel;

import io.accelerator.transfer.internal.PeerText;
import io.accelerator.transfer.internal.segment.DescriptorCodec;
import io.accelerator.transfer.internal.segment.DescriptorFields;
import io.accelerator.transfer.internal.wire.Frame;
import java.nio.ByteBuffer;

/** The way that a sender chose for a message. */
final class SendRoute {
  static final SendRoute EAGER = new SendRoute(Frame.Type.EAGER, new byte[0], "");
  static final SendRoute FROM_HOST = stagedOnHost("the source is host memory");

  /** The type of the message's first frame. */
  final Frame.Type type;

  /** The body of an offer: a descriptor, the reason for staging, or both. */
  final byte[] offerBody;

  final String whyStaged;

  private SendRoute(Frame.Type type, byte[] offerBody, String whyStaged) {
    this.type = type;
    this.offerBody = offerBody;
    this.whyStaged = PeerText.printable(whyStaged);
  }

  static SendRoute ipc(DescriptorFields descriptor) {
    return new SendRoute(Frame.Type.OFFER_IPC, DescriptorCodec.encode(descriptor), "");
  }

  static SendRoute stagedOnHost(String why) {
    return new SendRoute(Frame.Type.OFFER_STAGED, PeerText.encode(why), why);
  }

  /** Returns a route whose offer still lacks {@link #withBuffer a buffer}. */
  static SendRoute stagedOnDevice(String why) {
    return new SendRoute(Frame.Type.OFFER_DEVICE, PeerText.encode(why), why);
  }

  SendRoute withBuffer(byte[] descriptor) {
    ByteBuffer body = ByteBuffer.allocate(Short.BYTES + offerBody.length + descriptor.length);
    body.putShort((short) offerBody.length).put(offerBody).put(descriptor);
    return new SendRoute(type, body.array(), whyStaged);
  }

  /** Returns the reason of a message that would have been staged on the device, but cannot be. */
  static String withoutDevice(String whyStaged, String whyNotOnDevice) {
    return PeerText.printable(whyStaged + "; no staging on the device, since " + whyNotOnDevice);
  }
}
