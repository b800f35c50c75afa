package jdk.internal.misc;

import vm.Memory;

/** How the JDK's buffers reach their bytes. */
public final class ScopedMemoryAccess {
    private static final ScopedMemoryAccess INSTANCE = new ScopedMemoryAccess();

    private ScopedMemoryAccess() {}

    public static ScopedMemoryAccess getScopedMemoryAccess() {
        return INSTANCE;
    }

    private static long load(Object base, long offset, int width, boolean bigEndian) {
        long value = Memory.load(base, offset, width);
        return bigEndian ? Memory.swap(value, width) : value;
    }

    private static void store(Object base, long offset, int width, long value, boolean bigEndian) {
        Memory.store(base, offset, width, bigEndian ? Memory.swap(value, width) : value);
    }

    public void copyMemory(Session fromSession, Session toSession, Object source, long from, Object target, long to, long size) {
        Memory.copy(source, from, target, to, size);
    }

    public void copySwapMemory(Session fromSession, Session toSession, Object source, long from, Object target, long to, long size, long width) {
        Memory.copySwapped(source, from, target, to, size, (int) width);
    }

    public int vectorizedMismatch(Session leftSession, Session rightSession, Object left, long i, Object right, long j, int count, int scale) {
        return Memory.mismatch(left, i, right, j, count, scale);
    }

    public byte getByte(Session session, Object base, long offset) { return (byte) Memory.load(base, offset, 1); }
    public char getChar(Session session, Object base, long offset) { return (char) Memory.load(base, offset, 2); }
    public short getShort(Session session, Object base, long offset) { return (short) Memory.load(base, offset, 2); }
    public int getInt(Session session, Object base, long offset) { return (int) Memory.load(base, offset, 4); }
    public long getLong(Session session, Object base, long offset) { return Memory.load(base, offset, 8); }
    public float getFloat(Session session, Object base, long offset) { return Float.intBitsToFloat(getInt(session, base, offset)); }
    public double getDouble(Session session, Object base, long offset) { return Double.longBitsToDouble(getLong(session, base, offset)); }

    public void putByte(Session session, Object base, long offset, byte value) { Memory.store(base, offset, 1, value); }
    public void putChar(Session session, Object base, long offset, char value) { Memory.store(base, offset, 2, value); }
    public void putShort(Session session, Object base, long offset, short value) { Memory.store(base, offset, 2, value); }
    public void putInt(Session session, Object base, long offset, int value) { Memory.store(base, offset, 4, value); }
    public void putLong(Session session, Object base, long offset, long value) { Memory.store(base, offset, 8, value); }
    public void putFloat(Session session, Object base, long offset, float value) { Memory.store(base, offset, 4, Float.floatToRawIntBits(value)); }
    public void putDouble(Session session, Object base, long offset, double value) { Memory.store(base, offset, 8, Double.doubleToRawLongBits(value)); }

    public char getCharUnaligned(Session session, Object base, long offset, boolean big) { return (char) load(base, offset, 2, big); }
    public short getShortUnaligned(Session session, Object base, long offset, boolean big) { return (short) load(base, offset, 2, big); }
    public int getIntUnaligned(Session session, Object base, long offset, boolean big) { return (int) load(base, offset, 4, big); }
    public long getLongUnaligned(Session session, Object base, long offset, boolean big) { return load(base, offset, 8, big); }

    public void putCharUnaligned(Session session, Object base, long offset, char value, boolean big) { store(base, offset, 2, value, big); }
    public void putShortUnaligned(Session session, Object base, long offset, short value, boolean big) { store(base, offset, 2, value, big); }
    public void putIntUnaligned(Session session, Object base, long offset, int value, boolean big) { store(base, offset, 4, value, big); }
    public void putLongUnaligned(Session session, Object base, long offset, long value, boolean big) { store(base, offset, 8, value, big); }
}
