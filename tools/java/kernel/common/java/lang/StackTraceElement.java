package java.lang;

import java.io.Serializable;
import java.util.Objects;
import vm.Builtins;

/** One frame of a stack trace. */
public final class StackTraceElement implements Serializable {
    private static final long serialVersionUID = 6992337162326171013L;

    private final String moduleName;
    private final String declaringClass;
    private final String methodName;
    private final String fileName;
    private final int lineNumber;

    public StackTraceElement(String className, String methodName, String fileName, int lineNumber) {
        this(null, className, methodName, fileName, lineNumber);
    }

    public StackTraceElement(String loader, String module, String version, String className, String methodName, String fileName, int lineNumber) {
        this(module, className, methodName, fileName, lineNumber);
    }

    private StackTraceElement(String moduleName, String className, String methodName, String fileName, int lineNumber) {
        this.moduleName = moduleName;
        this.declaringClass = Objects.requireNonNull(className, "Declaring class is null");
        this.methodName = Objects.requireNonNull(methodName, "Method name is null");
        this.fileName = fileName;
        this.lineNumber = lineNumber;
    }

    /** Expands the VM's backtrace, less the frames that were only constructing {@code owner}, if there is one. */
    static StackTraceElement[] decode(int[] backtrace, Throwable owner) {
        int length = 0;
        // An error that the VM made ahead of need marks the room that it left unused with -1.
        while (backtrace != null && length < backtrace.length / 2 && backtrace[2 * length] != -1) {
            length++;
        }
        int first = 0;
        while (owner != null && first < length && constructs(backtrace[2 * first], owner)) {
            first++;
        }
        StackTraceElement[] frames = new StackTraceElement[length - first];
        for (int i = first; i < length; i++) {
            frames[i - first] = of(backtrace[2 * i], backtrace[2 * i + 1]);
        }
        return frames;
    }

    static StackTraceElement of(int method, int line) {
        String className = Builtins.typeName(Builtins.methodClass(method));
        return new StackTraceElement(isPlatform(className) ? "java.base" : null, className,
                Builtins.methodName(method), Builtins.methodSource(method), line > 0 ? line : -1);
    }

    static boolean isPlatform(String className) {
        return className.startsWith("java.") || className.startsWith("jdk.") || className.startsWith("sun.");
    }

    private static boolean constructs(int method, Throwable owner) {
        String name = Builtins.methodName(method);
        return (name.equals("<init>") || name.equals("fillInStackTrace"))
                && Class.of(Builtins.methodClass(method)).isInstance(owner);
    }

    public String getClassLoaderName() {
        return moduleName == null ? "app" : null;
    }

    public String getModuleVersion() {
        return null;
    }

    public String getModuleName() {
        return moduleName;
    }

    public String getClassName() {
        return declaringClass;
    }

    public String getMethodName() {
        return methodName;
    }

    public String getFileName() {
        return fileName;
    }

    public int getLineNumber() {
        return lineNumber;
    }

    public boolean isNativeMethod() {
        return lineNumber == -2;
    }

    @Override
    public String toString() {
        String place = isNativeMethod() ? "Native Method"
                : fileName == null ? "Unknown Source"
                : lineNumber < 0 ? fileName : fileName + ":" + lineNumber;
        return (moduleName == null ? "" : moduleName + "/") + declaringClass + "." + methodName + "(" + place + ")";
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof StackTraceElement frame && lineNumber == frame.lineNumber
                && declaringClass.equals(frame.declaringClass) && methodName.equals(frame.methodName)
                && Objects.equals(fileName, frame.fileName);
    }

    @Override
    public int hashCode() {
        return (declaringClass.hashCode() * 31 + methodName.hashCode()) * 31 + lineNumber;
    }
}
