package dev.nereid.internal.runtime;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * A {@link Cleaner} that does not keep Nereid's class loader.
 *
 * <p>A cleaner's thread holds each action, and so the loader of the action's class. If that loader
 * leads to the action's owner, as through a static field, none of them is ever freed. So the thread
 * gets only objects of the JDK's classes, which reach the real actions weakly. It ends with the
 * loader.
 */
public final class Reaper {
  /** Whether Nereid's class loader can ever be freed. If not, start-up is spared the detour. */
  public static final boolean UNLOADABLE = isUnloadable(Reaper.class.getClassLoader());

  private final Cleaner cleaner = Cleaner.create();
  private final Set<Runnable> pending = ConcurrentHashMap.newKeySet();

  private static final class Weakly {
    /** Runs what a reference refers to, unless that has gone. */
    static final MethodHandle RUN;

    static {
      try {
        var lookup = MethodHandles.publicLookup();
        var takesObject = MethodType.methodType(void.class, Object.class);
        MethodHandle ifPresent =
            MethodHandles.guardWithTest(
                lookup.findStatic(
                    Objects.class, "nonNull", takesObject.changeReturnType(boolean.class)),
                lookup
                    .findVirtual(Runnable.class, "run", MethodType.methodType(void.class))
                    .asType(takesObject),
                MethodHandles.empty(takesObject));
        RUN =
            MethodHandles.filterReturnValue(
                lookup.findVirtual(Reference.class, "get", MethodType.methodType(Object.class)),
                ifPresent);
      } catch (ReflectiveOperationException impossible) {
        throw new AssertionError(impossible);
      }
    }
  }

  Reaper() {}

  private static boolean isUnloadable(ClassLoader loader) {
    for (var kept = ClassLoader.getSystemClassLoader(); kept != null; kept = kept.getParent()) {
      if (kept == loader) {
        return false;
      }
    }
    return loader != null;
  }

  /** Runs an action once its owner is unreachable, unless Nereid is unloaded first. */
  public void register(Object owner, Runnable action) {
    if (!UNLOADABLE) {
      cleaner.register(owner, action);
      return;
    }
    Runnable once =
        new Runnable() {
          @Override
          public void run() {
            pending.remove(this);
            action.run();
          }
        };
    pending.add(once);
    cleaner.register(owner, runnable(Weakly.RUN.bindTo(new WeakReference<>(once))));
  }

  /** Runs an action once Nereid is unloaded. It must lead to none of Nereid's classes. */
  public void afterUnloading(MethodHandle action) {
    cleaner.register(Reaper.class, runnable(action));
  }

  private static Runnable runnable(MethodHandle action) {
    return MethodHandleProxies.asInterfaceInstance(Runnable.class, action);
  }
}
