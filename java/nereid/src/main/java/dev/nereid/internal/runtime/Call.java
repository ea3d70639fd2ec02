package dev.nereid.internal.runtime;

import dev.nereid.Grid;
import dev.nereid.LaunchException;
import java.util.ArrayList;
import java.util.List;

/**
 * A kernel with arguments that have passed the checks which all devices share. It holds their
 * buffers until it is closed.
 */
public final class Call implements AutoCloseable {
  private static final int MAX_GRID_YZ = 65_535;

  private final Session session;
  private final Definition definition;
  private final Options options;
  private final Object[] arguments;
  private final Specialisation specialisation;
  private int checked;
  private boolean hasHostMemory;

  /** Checks in place an argument for each parameter, and specialises the kernel to them. */
  public Call(Session session, Definition definition, Options options, Object[] arguments) {
    this.session = session;
    this.definition = definition;
    this.options = options;
    this.arguments = arguments;
    session.checkOpen();
    List<Parameter> parameters = definition.parameters();
    boolean complete = false;
    try {
      for (; checked < arguments.length; checked++) {
        Parameter parameter = parameters.get(checked);
        Object argument = parameter.accept(arguments[checked], definition);
        arguments[checked] = argument;
        if (argument instanceof DeviceMemory memory) {
          memory.acquire(session, parameter.label());
        } else if (argument instanceof HostMemory memory) {
          memory.checkAccess(parameter.label(), false);
          hasHostMemory = true;
        }
      }
      specialisation = definition.specialise(arguments);
      complete = true;
    } finally {
      if (!complete) {
        close();
      }
    }
  }

  /** Returns the kernel. */
  public Definition definition() {
    return definition;
  }

  /** Returns the kernel's options. */
  public Options options() {
    return options;
  }

  /** Returns the kernel for these types and constants. */
  public Specialisation specialisation() {
    return specialisation;
  }

  /** Returns {@link Elements} for a pointer, and otherwise a value of the parameter's type. */
  public Object argument(int index) {
    return arguments[index];
  }

  /** Tells whether the launch has to wait for its results. */
  public boolean hasHostMemory() {
    return hasHostMemory;
  }

  /** Runs the call in a stream, or adds it to the graph that this thread is capturing. */
  public void launch(Backend.Stream stream, Grid grid, long cancellationsAtCall) {
    if (grid.isEmpty()) {
      return;
    }
    if (grid.y() > MAX_GRID_YZ || grid.z() > MAX_GRID_YZ) {
      throw new LaunchException(
          "the grid is %d x %d x %d, but the limit along y and z is %d; put the long axis first"
              .formatted(grid.x(), grid.y(), grid.z(), MAX_GRID_YZ));
    }
    Backend.Sequence capturing = Capture.in(stream);
    if (capturing != null) {
      checkCapturable();
      capturing.add(this, grid);
      return;
    }
    var event = Flight.isOn() ? new Flight.Launch(definition.name(), deviceName(), grid) : null;
    stream.launch(this, grid, cancellationsAtCall);
    if (event != null) {
      event.commit();
    }
  }

  String deviceName() {
    return session.backend().name();
  }

  private void checkCapturable() {
    for (int i = 0; i < arguments.length; i++) {
      if (arguments[i] instanceof HostMemory) {
        throw new LaunchException(
            "a graph cannot take host memory; upload %s of kernel %s to a buffer"
                .formatted(definition.parameters().get(i).label(), definition.name()));
      }
    }
  }

  /** Returns the arguments that are on the device. */
  public List<DeviceMemory> buffers() {
    var buffers = new ArrayList<DeviceMemory>();
    for (Object argument : arguments) {
      if (argument instanceof DeviceMemory memory) {
        buffers.add(memory);
      }
    }
    return buffers;
  }

  @Override
  public void close() {
    while (checked > 0) {
      if (arguments[--checked] instanceof DeviceMemory memory) {
        memory.release();
      }
    }
  }
}
