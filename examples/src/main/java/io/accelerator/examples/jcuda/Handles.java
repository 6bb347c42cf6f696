package io.accelerator.examples.jcuda;

import java.lang.reflect.Field;
import jcuda.NativePointerObject;
import jcuda.driver.CUdeviceptr;
import jcuda.driver.CUstream;

/** Converts between native handles and JCuda's objects, which keep theirs in a private field. */
final class Handles {
  private Handles() {}

  static CUstream stream(long handle) {
    CUstream theirs = new CUstream();
    try {
      nativePointer().setLong(theirs, handle);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("This JCuda keeps its handles elsewhere.", e);
    }
    return theirs;
  }

  /** The pointer must be as JCuda allocated it: {@code withByteOffset} leaves this field alone. */
  static long addressOf(CUdeviceptr pointer) throws ReflectiveOperationException {
    return nativePointer().getLong(pointer);
  }

  private static Field nativePointer() throws NoSuchFieldException {
    Field field = NativePointerObject.class.getDeclaredField("nativePointer");
    field.setAccessible(true);
    return field;
  }
}
