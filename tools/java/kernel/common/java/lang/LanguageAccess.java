package java.lang;

import java.lang.annotation.Annotation;
import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.security.ProtectionDomain;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import jdk.internal.access.JavaLangAccess;
import jdk.internal.reflect.ConstantPool;
import jdk.internal.vm.ThreadContainer;
import sun.nio.ch.Interruptible;
import sun.reflect.annotation.AnnotationType;
import vm.Builtins;

/** Lets the JDK's other packages at what is private to this one. */
public final class LanguageAccess implements JavaLangAccess {
    public static final JavaLangAccess INSTANCE = new LanguageAccess();

    public <E extends Enum<E>> E[] getEnumConstantsShared(Class<E> type) {
        return type.getEnumConstantsShared();
    }

    public ConstantPool getConstantPool(Class<?> type) { return type.getConstantPool(); }
    public byte[] getRawClassAnnotations(Class<?> type) { return type.getRawAnnotations(); }
    public byte[] getRawClassTypeAnnotations(Class<?> type) { return type.getRawTypeAnnotations(); }
    public byte[] getRawExecutableTypeAnnotations(Executable executable) { return Class.getExecutableTypeAnnotationBytes(executable); }
    public Map<Class<? extends Annotation>, Annotation> getDeclaredAnnotationMap(Class<?> type) { return type.getDeclaredAnnotationMap(); }
    public AnnotationType getAnnotationType(Class<?> type) { return type.getAnnotationType(); }
    public boolean casAnnotationType(Class<?> type, AnnotationType expected, AnnotationType next) { return type.casAnnotationType(expected, next); }
    public List<Method> getDeclaredPublicMethods(Class<?> type, String name, Class<?>... parameters) { return type.getDeclaredPublicMethods(name, parameters); }
    public ConcurrentHashMap<?, ?> createOrGetClassLoaderValueMap(ClassLoader loader) { return loader.classLoaderValues(); }
    public ProtectionDomain protectionDomain(Class<?> type) { return null; }
    public String newStringUTF8NoRepl(byte[] bytes, int start, int count) { return strictUtf8(bytes, start, count); }
    public byte[] getBytesUTF8NoRepl(String text) { return text.getBytes(StandardCharsets.UTF_8); }
    public void setCause(Throwable thrown, Throwable cause) { thrown.setCause(cause); }

    private String strictUtf8(byte[] bytes, int start, int count) {
        try {
            return newStringNoRepl(java.util.Arrays.copyOfRange(bytes, start, start + count), StandardCharsets.UTF_8);
        } catch (CharacterCodingException malformed) {
            throw new IllegalArgumentException("malformed input", malformed);
        }
    }

    public void registerShutdownHook(int slot, boolean evenIfBegun, Runnable hook) {
        Shutdown.hooks().addLast(hook);
    }

    public Thread currentCarrierThread() {
        return Thread.currentThread();
    }

    public void start(Thread thread, ThreadContainer container) {
        thread.start();
    }

    public void parkVirtualThread() {
        Thread.parkCurrent(-1);
    }

    public void parkVirtualThread(long nanos) {
        Thread.parkCurrent(Math.max(nanos, 0));
    }

    public void unparkVirtualThread(Thread thread) {
        Thread.unparkThread(thread);
    }

    public void blockedOn(Interruptible blocker) {
        Blockers.set(Thread.currentThread(), blocker);
    }

    public boolean allowSecurityManager() {
        return false;
    }

    public String join(String prefix, String suffix, String delimiter, String[] elements, int size) {
        return String.join(prefix, suffix, delimiter, elements, size);
    }

    public String fastUUID(long low, long high) {
        StringBuilder text = new StringBuilder(36);
        for (int digit = 0; digit < 32; digit++) {
            if (digit >= 8 && digit <= 20 && digit % 4 == 0) {
                text.append('-');
            }
            text.append(Character.forDigit((int) ((digit < 16 ? high : low) >>> (60 - 4 * digit)) & 15, 16));
        }
        return text.toString();
    }

    public String newStringNoRepl(byte[] bytes, Charset charset) throws CharacterCodingException {
        return String.newStringNoRepl(bytes, charset);
    }

    public byte[] getBytesNoRepl(String text, Charset charset) throws CharacterCodingException {
        return String.getBytesNoRepl(text, charset);
    }

    public int countPositives(byte[] bytes, int start, int count) {
        return Builtins.countAscii(bytes, start, count);
    }

    public int countNonZeroAscii(String text) {
        int count = 0;
        while (count < text.length() && text.charAt(count) != 0 && text.charAt(count) < 128) {
            count++;
        }
        return count;
    }

    public int decodeASCII(byte[] bytes, int from, char[] chars, int to, int count) {
        return StringPatch.decodeASCII(bytes, from, chars, to, count);
    }

    public int encodeASCII(char[] chars, int from, byte[] bytes, int to, int count) {
        return Builtins.narrow(chars, from, bytes, to, count, 0x7f);
    }

    public void inflateBytesToChars(byte[] bytes, int from, char[] chars, int to, int count) {
        Builtins.widen(bytes, from, chars, to, count);
    }

    public char getUTF16Char(byte[] bytes, int index) {
        return StringUTF16.getChar(bytes, index);
    }

    public void uncheckedPutCharUTF16(byte[] bytes, int index, int unit) {
        StringUTF16.putChar(bytes, index, unit);
    }
}
