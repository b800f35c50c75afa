import java.lang.reflect.Field;
import sun.misc.Unsafe;

/** Counts keys in a hash table that lies in one block of native memory. */
public class OffHeapTable {
    static final int SLOTS = 1 << 14;

    static long count(Unsafe unsafe, long table, long key) {
        for (int slot = (int) (key * 0x9e3779b97f4a7c15L >>> 50); ; slot = slot + 1 & SLOTS - 1) {
            long entry = table + 16L * slot, held = unsafe.getLong(entry);
            if (held == 0) unsafe.putLong(entry, key);
            if (held == 0 || held == key) {
                int count = unsafe.getInt(entry + 8) + 1;
                unsafe.putInt(entry + 8, count);
                return count;
            }
        }
    }

    public static void main(String[] args) throws Exception {
        Field field = Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        Unsafe unsafe = (Unsafe) field.get(null);
        long table = unsafe.allocateMemory(16L * SLOTS), sum = 0, random = 1;
        unsafe.setMemory(table, 16L * SLOTS, (byte) 0);
        for (int i = 0; i < 100_000_000; i++) {
            random = random * 6364136223846793005L + 1442695040888963407L;
            sum += count(unsafe, table, 1 + (random >>> 51));
        }
        System.out.println(sum);
    }
}
