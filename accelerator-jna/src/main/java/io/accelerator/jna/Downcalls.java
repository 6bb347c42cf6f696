package io.accelerator.jna;

import io.accelerator.internal.util.Threads;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles.Lookup;
import java.lang.invoke.MethodType;
import java.lang.reflect.Array;
import java.lang.reflect.InvocationTargetException;
import java.util.Locale;

/**
 * Reaches {@code java.lang.foreign} from Java 17 source, for the generated bindings. It needs JDK
 * 22.
 */
public final class Downcalls {
  private static final Class<?> VIRTUAL_THREAD = virtualThreadClass();

  private Downcalls() {}

  /**
   * Makes a handle that takes a {@link #function} and then that function's arguments.
   *
   * @param provider a lookup from the provider's module. The JVM checks that module for native
   *     access, so users need not name this one in {@code --enable-native-access}
   * @throws IllegalCallerException if the JVM denies that module native access
   */
  public static MethodHandle handle(Lookup provider, Class<?> result, Class<?>... parameters) {
    return link(provider, false, result, parameters);
  }

  /**
   * Like {@link #handle}, for a {@linkplain io.accelerator.jna.annotation.Hot#critical critical}
   * function.
   */
  public static MethodHandle criticalHandle(
      Lookup provider, Class<?> result, Class<?>... parameters) {
    return link(provider, true, result, parameters);
  }

  private static MethodHandle link(
      Lookup provider, boolean critical, Class<?> result, Class<?>[] parameters) {
    try {
      Class<?> layout = type("MemoryLayout");
      Object layouts = Array.newInstance(layout, parameters.length);
      for (int i = 0; i < parameters.length; i++) {
        Array.set(layouts, i, layoutOf(parameters[i]));
      }
      Class<?> descriptor = type("FunctionDescriptor");
      Object signature =
          descriptor
              .getMethod("of", layout, layouts.getClass())
              .invoke(null, layoutOf(result), layouts);
      Class<?> linker = type("Linker");
      Class<?> option = type("Linker$Option");
      Object options = Array.newInstance(option, critical ? 1 : 0);
      if (critical) {
        Array.set(options, 0, option.getMethod("critical", boolean.class).invoke(null, false));
      }
      MethodType linking =
          MethodType.methodType(MethodHandle.class, descriptor, options.getClass());
      MethodHandle handle =
          (MethodHandle)
              provider
                  .findVirtual(linker, "downcallHandle", linking)
                  .asFixedArity()
                  .invoke(linker.getMethod("nativeLinker").invoke(null), signature, options);
      return handle.asType(handle.type().erase());
    } catch (Throwable e) {
      throw unchecked(e);
    }
  }

  static boolean hasNativeAccess(Module module) {
    try {
      return (boolean) Module.class.getMethod("isNativeAccessEnabled").invoke(module);
    } catch (ReflectiveOperationException e) {
      throw unchecked(e);
    }
  }

  /** Returns whether the current thread is virtual, or may be on a JDK that does not show it. */
  public static boolean onVirtualThread() {
    return VIRTUAL_THREAD.isInstance(Thread.currentThread());
  }

  /**
   * Returns the address of a symbol as the {@code MemorySegment} that a handle takes first.
   *
   * @param natives a class that is already bound to the symbol's library
   */
  public static Object function(Class<?> natives, String symbol) {
    try {
      return type("MemorySegment")
          .getMethod("ofAddress", long.class)
          .invoke(null, DriverLibrary.boundTo(natives).find(symbol));
    } catch (ReflectiveOperationException e) {
      throw unchecked(e);
    }
  }

  /** Returns the class of virtual threads, or of all threads on a JDK that names it otherwise. */
  private static Class<?> virtualThreadClass() {
    try {
      return Class.forName("java.lang.VirtualThread", false, null);
    } catch (ClassNotFoundException e) {
      return Thread.class;
    }
  }

  /** Throws what a method handle or a reflective call threw, as an unchecked exception. */
  public static RuntimeException unchecked(Throwable failure) {
    Throwable cause = failure instanceof InvocationTargetException ? failure.getCause() : null;
    throw Threads.rethrow(cause != null ? cause : failure);
  }

  private static Object layoutOf(Class<?> primitive) throws ReflectiveOperationException {
    return type("ValueLayout")
        .getField("JAVA_" + primitive.getName().toUpperCase(Locale.ROOT))
        .get(null);
  }

  private static Class<?> type(String name) throws ClassNotFoundException {
    return Class.forName("java.lang.foreign." + name);
  }
}
