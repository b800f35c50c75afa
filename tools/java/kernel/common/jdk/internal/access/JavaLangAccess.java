package jdk.internal.access;

import java.lang.annotation.Annotation;
import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.security.ProtectionDomain;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import jdk.internal.reflect.ConstantPool;
import jdk.internal.vm.ThreadContainer;
import sun.nio.ch.Interruptible;
import sun.reflect.annotation.AnnotationType;

/** The part of the JDK's interface that linkable classes call, across all supported releases. */
public interface JavaLangAccess {
    <E extends Enum<E>> E[] getEnumConstantsShared(Class<E> type);
    void registerShutdownHook(int slot, boolean evenIfBegun, Runnable hook);
    Thread currentCarrierThread();
    void start(Thread thread, ThreadContainer container);
    void parkVirtualThread();
    void parkVirtualThread(long nanos);
    void unparkVirtualThread(Thread thread);
    void blockedOn(Interruptible blocker);
    boolean allowSecurityManager();
    String join(String prefix, String suffix, String delimiter, String[] elements, int size);
    String fastUUID(long low, long high);
    String newStringNoRepl(byte[] bytes, Charset charset) throws CharacterCodingException;
    byte[] getBytesNoRepl(String text, Charset charset) throws CharacterCodingException;
    int countPositives(byte[] bytes, int start, int count);
    int countNonZeroAscii(String text);
    int decodeASCII(byte[] bytes, int from, char[] chars, int to, int count);
    int encodeASCII(char[] chars, int from, byte[] bytes, int to, int count);
    void inflateBytesToChars(byte[] bytes, int from, char[] chars, int to, int count);
    char getUTF16Char(byte[] bytes, int index);
    void uncheckedPutCharUTF16(byte[] bytes, int index, int unit);
    ConstantPool getConstantPool(Class<?> type);
    byte[] getRawClassAnnotations(Class<?> type);
    byte[] getRawClassTypeAnnotations(Class<?> type);
    byte[] getRawExecutableTypeAnnotations(Executable executable);
    Map<Class<? extends Annotation>, Annotation> getDeclaredAnnotationMap(Class<?> type);
    AnnotationType getAnnotationType(Class<?> type);
    boolean casAnnotationType(Class<?> type, AnnotationType expected, AnnotationType next);
    List<Method> getDeclaredPublicMethods(Class<?> type, String name, Class<?>... parameters);
    ConcurrentHashMap<?, ?> createOrGetClassLoaderValueMap(ClassLoader loader);
    ProtectionDomain protectionDomain(Class<?> type);
    String newStringUTF8NoRepl(byte[] bytes, int start, int count);
    byte[] getBytesUTF8NoRepl(String text);
    void setCause(Throwable thrown, Throwable cause);

    // JDK 25's names for the same.

    default String uncheckedNewStringNoRepl(byte[] bytes, Charset charset) throws CharacterCodingException {
        return newStringNoRepl(bytes, charset);
    }

    default byte[] uncheckedGetBytesNoRepl(String text, Charset charset) throws CharacterCodingException {
        return getBytesNoRepl(text, charset);
    }

    default int uncheckedCountPositives(byte[] bytes, int start, int count) {
        return countPositives(bytes, start, count);
    }

    default int uncheckedDecodeASCII(byte[] bytes, int from, char[] chars, int to, int count) {
        return decodeASCII(bytes, from, chars, to, count);
    }

    default int uncheckedEncodeASCII(char[] chars, int from, byte[] bytes, int to, int count) {
        return encodeASCII(chars, from, bytes, to, count);
    }

    default void uncheckedInflateBytesToChars(byte[] bytes, int from, char[] chars, int to, int count) {
        inflateBytesToChars(bytes, from, chars, to, count);
    }

    default char uncheckedGetUTF16Char(byte[] bytes, int index) {
        return getUTF16Char(bytes, index);
    }
}
