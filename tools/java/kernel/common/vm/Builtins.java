package vm;

/** The VM's built-ins, which vm/bytecode/src/builtin.rs describes under the same names in snake_case. */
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
    public static native String nullMessage(long site);
    public static native int methodClass(int method);
    public static native String methodName(int method);
    public static native String methodSource(int method);

    public static native long threadStart(Runnable task, String name, boolean daemon, long stackSize);
    public static native long threadStartVirtual(Runnable task, String name);
    public static native int[] threadBacktrace(long id);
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
    public static native long bufferAddress(Buffer buffer);
    public static native long addressAllocate(long size);
    public static native void addressFree(long address);
    public static native long addressSize(long address);
    public static native long addressLoad(long address, int width);
    public static native void addressStore(long address, int width, long value);
    public static native long addressExchange(long address, int width, long expected, long value);
    public static native Buffer fileMap(int file, long position, long size, int mode);
    public static native int mappingForce(long address, long size);
    public static native void mappingLoad(long address, long size);
    public static native boolean mappingIsLoaded(long address, long size);

    public static native double sqrt(double value);

    public static native void exit(int status);
    public static native int exitRequest(long id);
    public static native long nanoTime();
    public static native String diagnostic(String command);
    public static native String property(String name);

    public static native int stringHash(String text);
    public static native boolean stringEquals(String left, String right);
    public static native int stringCompare(String left, String right);
    public static native int stringFind(String text, String part, int from);
    public static native int stringFindChar(String text, int unit, int from);
    public static native int countAscii(byte[] bytes, int start, int count);
    public static native int crc32(int sum, byte[] bytes, int start, int count);
    public static native void widen(byte[] bytes, int from, char[] chars, int to, int count);
    public static native int narrow(char[] chars, int from, byte[] bytes, int to, int count, int limit);
    public static native int arrayMismatch(Object left, int leftStart, Object right, int rightStart, int count);

    public static native int bitCount(long value);
    public static native int leadingZeros(long value);
    public static native int trailingZeros(long value);
    public static native double fma(double a, double b, double c);
    public static native double floor(double value);
    public static native double ceil(double value);
    public static native double rint(double value);
    public static native double sin(double value);
    public static native double cos(double value);
    public static native double tan(double value);
    public static native double exp(double value);
    public static native double log(double value);
    public static native double log10(double value);
    public static native double asin(double value);
    public static native double acos(double value);
    public static native double atan(double value);
    public static native double expm1(double value);
    public static native double log1p(double value);
    public static native double pow(double base, double exponent);
    public static native double atan2(double y, double x);
    public static native double remainder(double dividend, double divisor);

    public static native long processId();
    public static native long wallTime();
    public static native int processorCount();
    public static native String environment();
    public static native String propertyNames();
    public static native String hostProperty(String name);

    public static native String errorText(int code);
    public static native int fileOpen(String path, int flags);
    public static native int fileClose(int file);
    public static native int fileRead(int file, byte[] bytes, int start, int count);
    public static native int fileWrite(int file, byte[] bytes, int start, int count);
    public static native int filePrint(int file, String text, boolean newline);
    public static native long fileSeek(int file, long offset, int origin);
    public static native long fileSize(int file);
    public static native long fileAvailable(int file);
    public static native int fileResize(int file, long size);
    public static native int fileSync(int file);
    public static native int pathStatus(String path, boolean follow, long[] status);
    public static native int pathAccess(String path, int mode);
    public static native String pathList(String path);
    public static native String pathResolve(String path);
    public static native int pathCreateDirectory(String path, int mode);
    public static native int pathRemove(String path);
    public static native int pathRename(String from, String to);
    public static native int pathSetMode(String path, int mode);
    public static native int pathSetModified(String path, long nanos);
    public static native int pathLink(String link, String target, boolean symbolic);
    public static native long pathSpace(String path, int kind);
    public static native String pathReadLink(String path);
    public static native int fileOpenDirectory(String path);
    public static native int fileDuplicate(int file);
    public static native long filePipe();
    public static native long fileIdentity(int file);
    public static native int fileLock(int file, long start, long size, int mode);
    public static native int fileReadAt(int file, byte[] bytes, int start, int count, long position);
    public static native int fileWriteAt(int file, byte[] bytes, int start, int count, long position);

    public static native long processStart(String command, String environment, String directory, int input, int output, int error);
    public static native int processWait(long id);
    public static native void processStop(long id, boolean force);
    public static native long threadCpuTime();

    public static native long bytesLoad(byte[] bytes, int index, int width);
    public static native void bytesStore(byte[] bytes, int index, int width, long value);
    public static native void memoryCopy(Object source, long from, Object target, long to, long size, int width);
    public static native void memoryFill(Object target, long to, long size, int width, long value);
    public static native long memoryMismatch(Object left, long leftStart, Object right, long rightStart, long size);
    public static native int crc32c(int sum, byte[] bytes, int start, int count);
    public static native int adler32(int sum, byte[] bytes, int start, int count);
    public static native void digitsMultiply(int[] left, int leftCount, int[] right, int rightCount, int[] product);
    public static native void digitsMontgomery(int[] left, int[] right, int[] modulus, int count, long inverse, int[] product);
    public static native long reverseBytes(long value);
    public static native long multiplyHigh(long left, long right);
    public static native float fmaFloat(float a, float b, float c);

    public static native int zlibOpenInflater(boolean raw);
    public static native int zlibOpenDeflater(int level, int strategy, boolean raw);
    public static native long zlibRun(int stream, byte[] input, int start, int count, byte[] output, int to, int room, int flush, int parameters);
    public static native int zlibDictionary(int stream, byte[] bytes, int start, int count);
    public static native int zlibAdler(int stream);
    public static native String zlibMessage(int stream);
    public static native void zlibReset(int stream);
    public static native void zlibClose(int stream);

    public static native int fileReadSome(int file, Object target, long to, int count);
    public static native int fileWriteSome(int file, Object source, long from, int count);
    public static native int fileAwait(int file, int events, int millis);
    public static native int fileEndWaits(int file);
    public static native int socketOpen(int family, boolean stream);
    public static native int socketBind(int file, byte[] address);
    public static native int socketConnect(int file, byte[] address);
    public static native int socketListen(int file, int backlog);
    public static native int socketAccept(int file, byte[] peer);
    public static native int socketAddress(int file, boolean peer, byte[] address);
    public static native int socketShutdown(int file, int how);
    public static native int socketOption(int file, int level, int name, boolean sets, byte[] value);
    public static native int socketReceive(int file, Object target, long to, int count, boolean urgent, byte[] sender);
    public static native int socketSend(int file, Object source, long from, int count, boolean urgent, byte[] receiver);
    public static native int eventsOpen();
    public static native int eventsCounter();
    public static native int eventsWatch(int set, int change, int file, int events);
    public static native int eventsWait(int set, Object target, long to, int most, int millis);
    public static native String hostAddresses(String name);
    public static native String hostName(byte[] address);
    public static native String hostInterfaces();

    public static native long gauge(String name);
    public static native long[] blockedThreads();
    public static native String accountName(int id, boolean group);
    public static native long accountId(String name, boolean group);
    public static native int pathSetOwner(String path, int user, int group, boolean follow);
    public static native String filePath(int file);
    public static native int watchOpen();
    public static native int watchAdd(int file, String path, int mask);
    public static native int watchRemove(int file, int watch);
}
