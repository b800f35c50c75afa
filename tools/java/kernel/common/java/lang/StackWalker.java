package java.lang;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import jdk.internal.reflect.Reflection;
import vm.Builtins;
import vm.Hidden;

/** Walks a copy of the stack, of at most 1,024 frames. */
public final class StackWalker {
    public enum Option { RETAIN_CLASS_REFERENCE, DROP_METHOD_INFO, SHOW_REFLECT_FRAMES, SHOW_HIDDEN_FRAMES }

    public interface StackFrame {
        Class<?> getDeclaringClass();
        StackTraceElement toStackTraceElement();

        default String getClassName() { return toStackTraceElement().getClassName(); }
        default String getMethodName() { return toStackTraceElement().getMethodName(); }
        default String getFileName() { return toStackTraceElement().getFileName(); }
        default int getLineNumber() { return toStackTraceElement().getLineNumber(); }
        default boolean isNativeMethod() { return false; }
    }

    private final class Frame implements StackFrame {
        private final int method;
        private final int line;

        Frame(int method, int line) {
            this.method = method;
            this.line = line;
        }

        public Class<?> getDeclaringClass() {
            requireClasses();
            return Class.of(Builtins.methodClass(method));
        }

        public StackTraceElement toStackTraceElement() { return StackTraceElement.of(method, line); }
        @Override public String toString() { return toStackTraceElement().toString(); }
    }

    private final Set<Option> options;

    private StackWalker(Set<Option> options) {
        this.options = options;
    }

    public static StackWalker getInstance() { return new StackWalker(Set.of()); }
    public static StackWalker getInstance(Option option) { return new StackWalker(Set.of(option)); }
    public static StackWalker getInstance(Set<Option> options) { return new StackWalker(Set.copyOf(options)); }
    public static StackWalker getInstance(Set<Option> options, int depth) { return getInstance(options); }

    private void requireClasses() {
        if (!options.contains(Option.RETAIN_CLASS_REFERENCE)) {
            throw new UnsupportedOperationException("No access to RETAIN_CLASS_REFERENCE");
        }
    }

    @Hidden
    private List<StackFrame> frames() {
        boolean showsReflection = options.contains(Option.SHOW_REFLECT_FRAMES) || options.contains(Option.SHOW_HIDDEN_FRAMES);
        int[] trace = Builtins.backtrace();
        List<StackFrame> frames = new ArrayList<>();
        for (int i = 0; i < trace.length; i += 2) {
            if (showsReflection || !Reflection.isReflection(Class.of(Builtins.methodClass(trace[i])))) {
                frames.add(new Frame(trace[i], trace[i + 1]));
            }
        }
        return frames;
    }

    @Hidden
    public <T> T walk(Function<? super Stream<StackFrame>, ? extends T> function) {
        return function.apply(frames().stream());
    }

    @Hidden
    public void forEach(Consumer<? super StackFrame> action) {
        frames().forEach(action);
    }

    @Hidden
    public Class<?> getCallerClass() {
        requireClasses();
        List<StackFrame> frames = frames();
        if (frames.size() < 2) {
            throw new IllegalCallerException("no caller");
        }
        return frames.get(1).getDeclaringClass();
    }
}
