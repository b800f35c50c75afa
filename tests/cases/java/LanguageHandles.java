import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.reflect.Field;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.concurrent.atomic.*;
import sun.misc.Unsafe;

/** VarHandle, the field updaters and Unsafe, both where the linker can follow them and where it cannot. */
public class LanguageHandles {
    volatile int count;
    volatile long total;
    volatile String name = "a";
    byte small = 127;
    boolean flag;
    double real = -0.0;
    float single = Float.NaN;
    static char letter = 'a';

    static final VarHandle COUNT, TOTAL, NAME, SMALL, FLAG, REAL, SINGLE, LETTER;
    static final VarHandle LONGS = MethodHandles.arrayElementVarHandle(long[].class);
    static final VarHandle OBJECTS = MethodHandles.arrayElementVarHandle(Object[].class);
    static final VarHandle BIG_INTS = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);
    static final VarHandle LITTLE_SHORTS = MethodHandles.byteArrayViewVarHandle(short[].class, ByteOrder.LITTLE_ENDIAN);
    static final AtomicIntegerFieldUpdater<LanguageHandles> COUNTS = AtomicIntegerFieldUpdater.newUpdater(LanguageHandles.class, "count");
    static final AtomicLongFieldUpdater<LanguageHandles> TOTALS = AtomicLongFieldUpdater.newUpdater(LanguageHandles.class, "total");
    static final AtomicReferenceFieldUpdater<LanguageHandles, String> NAMES = AtomicReferenceFieldUpdater.newUpdater(LanguageHandles.class, String.class, "name");

    static {
        try {
            MethodHandles.Lookup lookup = MethodHandles.lookup();
            COUNT = lookup.findVarHandle(LanguageHandles.class, "count", int.class);
            TOTAL = lookup.findVarHandle(LanguageHandles.class, "total", long.class);
            NAME = lookup.findVarHandle(LanguageHandles.class, "name", String.class);
            SMALL = lookup.findVarHandle(LanguageHandles.class, "small", byte.class);
            FLAG = lookup.findVarHandle(LanguageHandles.class, "flag", boolean.class);
            REAL = lookup.findVarHandle(LanguageHandles.class, "real", double.class);
            SINGLE = lookup.findVarHandle(LanguageHandles.class, "single", float.class);
            LETTER = lookup.findStaticVarHandle(LanguageHandles.class, "letter", char.class);
        } catch (ReflectiveOperationException e) {
            throw new ExceptionInInitializerError(e);
        }
    }

    static void show(Object... values) { System.out.println(Arrays.toString(values)); }

    void known() {
        show(COUNT.compareAndSet(this, 0, 5), COUNT.compareAndSet(this, 0, 6), COUNT.getAndBitwiseXor(this, 1), (long) COUNT.getAcquire(this));
        TOTAL.setRelease(this, 7);
        show(TOTAL.getAndAdd(this, 1L << 40), TOTAL.compareAndExchange(this, 0L, 1L), NAME.getAndSet(this, "b"), name);
        show(SMALL.getAndAdd(this, (byte) 1), small, FLAG.getAndBitwiseOr(this, true), flag, LETTER.getAndAdd((char) 1), letter);
        show(REAL.compareAndSet(this, 0.0, 1.0), REAL.getAndAdd(this, 2.5), real, SINGLE.compareAndSet(this, Float.NaN, 1f), single);
        long[] longs = {1, 2};
        show(LONGS.getAndAdd(longs, 1, 5L), LONGS.getVolatile(longs, 1));
        try { LONGS.setVolatile(longs, 2, 0L); } catch (IndexOutOfBoundsException e) { show(e.getMessage()); }
        try { OBJECTS.compareAndSet(new String[1], 0, null, 1); } catch (ArrayStoreException e) { show("store checked"); }
        try { NAME.set(this, (Object) 1); } catch (ClassCastException e) { show("value checked"); }
        try { COUNT.get((Object) "other"); } catch (ClassCastException e) { show("holder checked"); }
    }

    void unknown() {
        VarHandle[] handles = {COUNT, TOTAL, SMALL, REAL, SINGLE};
        for (VarHandle handle : handles) show(handle.varType(), handle.getAndAdd(this, (byte) 2), handle.getAndSet(this, (byte) -1), handle.get(this));
        handles = new VarHandle[] {NAME, FLAG, LETTER, LONGS, OBJECTS};
        show(handles[0].compareAndSet(this, name, "c"), handles[1].compareAndExchange(this, true, false), handles[2].get(), name, flag);
        Object[] objects = {"x", "y"};
        show(handles[3].getAndBitwiseAnd(new long[] {6}, 0, 3L), handles[4].getAndSet(objects, 1, "z"), objects[1]);
        byte[] bytes = new byte[7];
        BIG_INTS.set(bytes, 1, 0x01020380);
        show(Arrays.toString(bytes), (short) LITTLE_SHORTS.get(bytes, 3), (int) BIG_INTS.get(bytes, 3));
        try { BIG_INTS.get(bytes, 4); } catch (IndexOutOfBoundsException e) { show(e.getMessage()); }
    }

    @SuppressWarnings("removal")
    void unsafe() throws Exception {
        Field instance = Unsafe.class.getDeclaredField("theUnsafe");
        instance.setAccessible(true);
        Unsafe unsafe = (Unsafe) instance.get(null);
        long[] offsets = {unsafe.objectFieldOffset(LanguageHandles.class.getDeclaredField("total")), unsafe.objectFieldOffset(LanguageHandles.class.getDeclaredField("name"))};
        show(unsafe.getAndAddLong(this, offsets[0], 4), unsafe.compareAndSwapObject(this, offsets[1], name, "u"), total, name);
        int[] ints = {1, 2, 3};
        long third = unsafe.arrayBaseOffset(int[].class) + 2L * unsafe.arrayIndexScale(int[].class);
        show(unsafe.compareAndSwapInt(ints, third, 3, 9), unsafe.getInt((Object) ints, third));
        long address = unsafe.allocateMemory(20);
        unsafe.setMemory(address, 20, (byte) 1);
        unsafe.putDouble(address + 8, 0.5);
        address = unsafe.reallocateMemory(address, 64);
        byte[] copy = new byte[4];
        unsafe.copyMemory(null, address + 14, copy, Unsafe.ARRAY_BYTE_BASE_OFFSET, 4);
        show(unsafe.getInt(address), unsafe.getDouble(address + 8), Arrays.toString(copy));
        unsafe.freeMemory(address);
        try { LanguageHandles.class.getDeclaredField("absent"); } catch (NoSuchFieldException e) { show(e.getMessage()); }
    }

    public static void main(String[] args) throws Exception {
        LanguageHandles shared = new LanguageHandles();
        shared.known();
        shared.unknown();
        shared.unsafe();
        Thread[] threads = new Thread[3];
        for (int i = 0; i < threads.length; i++) {
            threads[i] = new Thread(() -> {
                for (int n = 0; n < 2000; n++) { COUNTS.incrementAndGet(shared); COUNT.getAndAdd(shared, 1); TOTALS.addAndGet(shared, 3); }
                NAMES.updateAndGet(shared, name -> name + "+");
            });
            threads[i].start();
        }
        for (Thread thread : threads) thread.join();
        show(shared.count, shared.total, shared.name);
    }
}
