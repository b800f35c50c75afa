package vm;

/** The VM's built-ins, which docs/bytecode.md describes under the same names in snake_case. */
public final class Builtins {
    private Builtins() {}

    public static native String longToString(long value);
    public static native String stringConcat(String left, String right);
    public static native String stringIntern(String text);

    public static native int identityHash(Object object);
    public static native Object clone(Object object);
    public static native void arrayCopy(Object source, int from, Object target, int to, int count);
    public static native Object arrayNew(int element, int length);
    public static native int arrayLength(Object array);

    public static native int typeCount();
    public static native String typeName(int id);
    public static native int typeSuper(int id);
    public static native int typeElement(int id);
    public static native int typeArray(int id);
    public static native boolean typeIsSubtype(int id, int of);
    public static native int typeAttributes(int id);

    public static native int[] backtrace();
    public static native int methodClass(int method);
    public static native String methodName(int method);
    public static native String methodSource(int method);

    public static native long threadStart(Runnable task, String name, boolean daemon, long stackSize);
    public static native long threadId();
    public static native void threadJoin(long id);
    public static native void threadRename(long id, String name);
    public static native int threadState(long id);
    public static native Object threadLocalGet();
    public static native void threadLocalSet(Object value);
    public static native void threadYield();
    public static native void sleep(long nanos);
    public static native void park(long nanos);
    public static native void unpark(long id);
    public static native void interrupt(long id);
    public static native boolean isInterrupted(long id);
    public static native boolean clearInterrupt();
    public static native boolean wait(Object object, long nanos);
    public static native void notify(Object object);
    public static native void notifyAll(Object object);
    public static native boolean holdsLock(Object object);

    public static native void collect();
    public static native Object nextCleared(boolean block);
    public static native long heapUsed();
    public static native long heapCommitted();
    public static native long heapMax();
    public static native long allocatedBytes();

    public static native Buffer bufferAllocate(long size);
    public static native void bufferFree(Buffer buffer);
    public static native long bufferSize(Buffer buffer);
    public static native long bufferLoad(Buffer buffer, long offset, int width);
    public static native void bufferStore(Buffer buffer, long offset, int width, long value);
    public static native void bufferRead(Buffer buffer, long offset, byte[] bytes, int start, int count);
    public static native void bufferWrite(Buffer buffer, long offset, byte[] bytes, int start, int count);

    public static native double sqrt(double value);

    public static native void exit(int status);
    public static native long nanoTime();
    public static native String diagnostic(String command);
    public static native String property(String name);
}
